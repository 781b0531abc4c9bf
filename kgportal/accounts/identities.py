"""Finding or creating the account for a person's OpenID Connect claims."""

import re
from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction

from kgportal.accounts.actions import find_account, save_account
from kgportal.errors import ConflictError
from kgportal.models import Role, User
from kgportal.models.accounts import Identity

Claims = Mapping[str, Any]
EVERYONE = "everyone"
"""Among the viewers' values, it stands for all whom the provider lets in."""


def account_for(claims: Claims) -> User:
    """The person's account, made at their first visit. A name or an e-mail address never finds one."""
    # Raised after the transaction, so that an account which waits for consent is kept.
    user = _update_account(claims)
    if user.awaits_consent:
        raise PermissionDenied(f"Your account '{user}' is waiting for an admin of this portal to let it in.")
    if not user.is_active:
        raise PermissionDenied("Your account is deactivated. An admin can reactivate it.")
    return user


def provider_sets_roles() -> bool:
    granting = settings.KGPORTAL_OIDC_ROLES
    return bool(granting[Role.CURATOR] or granting[Role.ADMIN] or set(granting[Role.VIEWER]) - {EVERYONE})


@transaction.atomic
def _update_account(claims: Claims) -> User:
    role, identity = _role_in(claims), Identity.objects.filter(**_key(claims)).first()
    if identity is None:
        if role is None and settings.KGPORTAL_OIDC_ROLES[Role.VIEWER]:
            raise PermissionDenied("You are in none of the groups that may use this portal.")
        user, _ = save_account(None, _free_name(claims))
        identity = user.identities.create(**_key(claims), sets_role=True)
    user = identity.user
    if not identity.sets_role or not (user.is_active or user.awaits_consent):
        return user

    given = identity.consent == Identity.Consent.GIVEN
    promoted = user.is_active and user.role != Role.VIEWER and not provider_sets_roles()
    admitted = role is not None or given or promoted
    new_role = (role or Role.VIEWER) if provider_sets_roles() else None
    user, _ = save_account(None, user.username, role=new_role, active=admitted)
    if not given:
        identity.consent = "" if admitted else Identity.Consent.AWAITED
        identity.save(update_fields=["consent"])
    return user


def connect(user: User, claims: Claims) -> None:
    """Lets the person sign in to an account that they already hold."""
    identity, _ = Identity.objects.get_or_create(**_key(claims), defaults={"user": user, "sets_role": False})
    if identity.user != user:
        raise ConflictError(f"That sign-in already belongs to the account '{identity.user}'.")


def _key(claims: Claims) -> dict[str, str]:
    return {"issuer": claims["iss"], "subject": claims["sub"]}


def _role_in(claims: Claims) -> str | None:
    """The highest role that the operator's settings give the person, if any."""
    granting = settings.KGPORTAL_OIDC_ROLES
    held = _values(claims, settings.KGPORTAL_OIDC_ROLE_CLAIM)
    for role in reversed(Role.values):
        if any(value in held for value in granting[role]):
            return role
    return Role.VIEWER if EVERYONE in granting[Role.VIEWER] else None


def _values(claims: Claims, name: str) -> list[Any]:
    """A claim's name may hold dots itself, as an address does, or be a path such as `realm_access.roles`."""
    found: Any = claims
    for key in [name] if name in claims else name.split("."):
        found = found.get(key) if isinstance(found, Mapping) else None
    return found if isinstance(found, list) else [found]


def _free_name(claims: Claims) -> str:
    given = User.normalize_username(str(claims.get("preferred_username") or claims.get("email") or ""))
    stem = re.sub(r"[^\w.@+-]+", "-", given).strip("-")[:140] or "user"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not find_account(name))
