"""From what an OpenID Connect provider says of a person to their account."""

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


@transaction.atomic
def account_for(claims: Claims) -> User:
    """The person's account, made at their first visit. A name or an e-mail address never finds one."""
    identity = Identity.objects.filter(**_key(claims)).first()
    if identity is None:
        user, _ = save_account(None, _free_name(claims), role=_role_in(claims))
        user.identities.create(**_key(claims), sets_role=True)
        return user
    if not identity.user.is_active:
        raise PermissionDenied("Your account is deactivated. An admin can reactivate it.")
    if identity.sets_role:
        return save_account(None, identity.user.username, role=_role_in(claims))[0]
    return identity.user


def connect(user: User, claims: Claims) -> None:
    """Lets the person sign in to an account that they already hold."""
    identity, _ = Identity.objects.get_or_create(**_key(claims), defaults={"user": user, "sets_role": False})
    if identity.user != user:
        raise ConflictError(f"That sign-in already belongs to the account '{identity.user}'.")


def _key(claims: Claims) -> dict[str, str]:
    return {"issuer": claims["iss"], "subject": claims["sub"]}


def _role_in(claims: Claims) -> str | None:
    """None where roles are left to the portal's admins."""
    granting = settings.KGPORTAL_OIDC_ROLES
    if not any(granting.values()):
        return None
    held = _values(claims, settings.KGPORTAL_OIDC_ROLE_CLAIM)
    for role in reversed(Role.values):
        if any(value in held for value in granting[role]):
            return role
    if granting[Role.VIEWER]:
        raise PermissionDenied("You are in none of the groups that may use this portal.")
    return Role.VIEWER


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
