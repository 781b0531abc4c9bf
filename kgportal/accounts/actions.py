"""Creating and changing accounts."""

from axes.models import AccessAttempt
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from kgportal.accounts.roles import check_role
from kgportal.errors import PortalError, did_you_mean
from kgportal.models import Role, User


def find_account(name: str) -> User | None:
    """Names that differ only in letter case are one account."""
    return User.objects.filter(username__iexact=User.normalize_username(name.strip())).first()


def account_named(name: str) -> User:
    if user := find_account(name):
        return user
    hint = did_you_mean(name, User.objects.values_list("username", flat=True))
    raise PortalError(f"There is no account '{name}'.{hint or ' `kgportal user` creates one.'}")


@transaction.atomic
def save_account(
    actor: User | None, name: str, *, role: str | None = None, password: str = "", active: bool | None = None
) -> tuple[User, bool]:
    """Creates or updates an account, and says whether it is new. What is not given stays as it is.

    `actor` is None for the command, whose user owns the whole portal anyway.
    """
    if actor:
        check_role(actor, Role.ADMIN)
    user = find_account(name) or User(username=name.strip())
    created = user.pk is None
    user.role = role or user.role
    user.is_active = user.is_active if active is None else active
    if user == actor and not user.can_administer:
        raise PortalError("You cannot demote or deactivate yourself. Another admin can.")
    try:
        user.full_clean(exclude=["password"])
        if password:
            validate_password(password, user)
    except ValidationError as error:
        raise PortalError(f"Cannot save the account '{name}': {' '.join(error.messages)}") from None
    if password:
        user.set_password(password)
        AccessAttempt.objects.filter(username=user.username).delete()
    elif created:
        user.set_unusable_password()
    user.save()
    return user, created
