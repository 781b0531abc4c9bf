"""Creating and changing accounts."""

from axes.models import AccessAttempt
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction

from kgportal.accounts.roles import check_role
from kgportal.db.bulk import batched
from kgportal.errors import PortalError, did_you_mean
from kgportal.models import Role, User
from kgportal.models.accounts import Identity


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
    created, was_active = user.pk is None, user.is_active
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
    if not created and user.is_active != was_active:
        # On reactivation too, for an account that an earlier release deactivated and left signed in.
        _end_access(user)
        user.identities.filter(consent=Identity.Consent.AWAITED).update(consent=Identity.Consent.GIVEN)
    return user, created


def _end_access(user: User) -> None:
    """Whoever holds a session or a token of a deactivated account must not get back in with its owner."""
    user.tokens.all().delete()
    sessions = Session.objects.iterator()
    own = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(user.pk)]
    for some in batched(own):
        Session.objects.filter(pk__in=some).delete()
