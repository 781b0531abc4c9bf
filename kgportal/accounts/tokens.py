"""Issuing API tokens, and recognising them in requests."""

import re
from datetime import timedelta
from hashlib import sha256
from secrets import token_urlsafe
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.utils import timezone

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Token, User

MAX_DAYS = 3650
_FOUND = "kgportal.token"
_RUN_REQUESTS = re.compile(r"POST /api/v1/sources/[^/]+/runs/|(GET|HEAD) /api/v1/runs/[^/]+/")


class InvalidToken(PortalError):
    pass


def _digest(key: str) -> str:
    # Keys are long and random, so a fast hash without a salt is enough.
    return sha256(key.encode()).hexdigest()


def issue_token(
    user: User, name: str, *, days: int | None = None, runs_only: bool = False, form_id: UUID | None = None
) -> str:
    """Returns the new token's key, which cannot be read again."""
    if not user.is_active:
        raise PortalError(f"The account '{user}' is deactivated.")
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise PortalError(f"A token lasts from 1 to {MAX_DAYS} days, or until it is revoked.")
    if runs_only and not user.can_curate:
        raise PortalError(f"'{user}' is a viewer, and only curators and admins can start runs.")
    key = f"kgp_{token_urlsafe(30)}"
    expires = timezone.now() + timedelta(days=days) if days else None
    fields = {"digest": _digest(key), "prefix": key[:10], "expires": expires, "runs_only": runs_only}
    try:
        with transaction.atomic():
            user.tokens.create(name=name[:100], form_id=form_id, **fields)
    except IntegrityError:
        raise ConflictError(
            "This form has made its token already, and a key is shown only once. "
            "If you did not copy it, revoke the token and create another."
        ) from None
    return key


def _key_in(request: HttpRequest) -> str | None:
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    return key.strip() if scheme.lower() in ("token", "bearer") else None


def presented_token(request: HttpRequest) -> Token | None:
    """The stored token whose key a request holds, good or not. Looked up once for each request."""
    if (key := _key_in(request)) and _FOUND not in request.META:
        request.META[_FOUND] = Token.objects.select_related("user").filter(digest=_digest(key)).first()
    return request.META.get(_FOUND)


def token_of(request: HttpRequest) -> Token | None:
    """The token that a request presents, if any. Raises if it is not good for this request."""
    if _key_in(request) is None:
        return None
    token = presented_token(request)
    if token is None or not token.user.is_active:
        raise InvalidToken("This token is unknown or was revoked.")
    if token.expired:
        raise InvalidToken("This token has expired.")
    if token.runs_only and not _RUN_REQUESTS.fullmatch(f"{request.method} {request.path_info}"):
        raise PermissionDenied("This token may only start runs and read their status.")
    now = timezone.now()
    # Noting every use would make each read wait for SQLite's write lock.
    if token.last_used is None or now - token.last_used > timedelta(hours=1):
        Token.objects.filter(pk=token.pk).update(last_used=now)
    return token
