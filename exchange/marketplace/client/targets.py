"""Registering Marketplaces."""

import re
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError

from exchange.models.marketplace import Target, Transfer
from kgportal.accounts.roles import check_role
from kgportal.errors import ConflictError, PortalError, did_you_mean
from kgportal.jobs import runner
from kgportal.models import Project, Role, User
from kgportal.models.jobs import ACTIVE
from kgportal.outbound.client import resolve


def target_named(name: str) -> Target:
    known = Target.objects.in_bulk(field_name="name")
    if name not in known:
        raise PortalError(f"There is no Marketplace '{name}'.{did_you_mean(name, known)}")
    return known[name]


def add_target(user: User | None, name: str, url: str, username: str = "", password_env: str = "") -> Target:
    with Project.lock():
        if Target.objects.filter(name__iexact=name.strip()).exists():
            raise ConflictError(f"A Marketplace named '{name}' exists already.")
        return change_target(user, Target(name=name.strip()), url, username, password_env)


def change_target(
    user: User | None, target: Target, url: str, username: str = "", password_env: str = ""
) -> Target:
    """Save a Marketplace. Without `user` it comes from the operator, and is trusted as a loaded source is."""
    if user:
        check_role(user, Role.ADMIN)
    parts = urlsplit(resolve(url.strip(), ""))
    if parts.username is not None or parts.query:
        raise PortalError("The address may hold neither credentials nor parameters.")
    new = (parts.geturl().rstrip("/").removesuffix("/api"), username.strip(), password_env.strip())
    if bool(new[1]) != bool(new[2]):
        raise PortalError("Give both an account and the variable that holds its password, or neither.")
    if new[2] and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", new[2]):
        raise PortalError("Give the name of a variable, such as MARKETPLACE_PASSWORD, and not the password.")
    with Project.lock():
        if target.pk:
            require_idle(target)
            if new[0] != target.url:  # Another instance would have none of it.
                target.deliveries.all().delete()
                target.keywords.all().delete()
                target.relations.all().delete()
        if user is None or new != (target.url, target.username, target.password_env):
            target.trusted = user is None
        target.url, target.username, target.password_env = new
        try:
            target.full_clean()
        except ValidationError as error:
            problems = (f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items())
            raise PortalError("\n".join(problems)) from None
        # Two entries would each keep their own notes of what was sent.
        if twin := Target.objects.filter(url=target.url).exclude(pk=target.pk).first():
            raise ConflictError(f"'{twin}' already has that address.")
        target.save()
    return target


def delete_target(user: User | None, target: Target) -> None:
    if user:
        check_role(user, Role.ADMIN)
    with Project.lock():
        require_idle(target)
        target.delete()


def require_idle(target: Target) -> None:
    """Two pushes at once could each find an item missing, and both create it."""
    runner.recover(Transfer)
    if busy := target.transfers.filter(status__in=ACTIVE).first():
        raise ConflictError(f"{busy} of {target} is {busy.status}. Cancel it, or let it end.")
