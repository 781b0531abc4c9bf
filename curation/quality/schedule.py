"""When completeness is measured, and when links are checked: never, until an admin says so."""

from django.utils import timezone

from curation.models import CheckedLink, LinkCheck
from kgportal.accounts.roles import check_role
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.jobs.cron import checked_line, upcoming
from kgportal.jobs.waking import wake
from kgportal.models import Role, User
from mappings.models import NodeType


def is_anything_expected() -> bool:
    return any(map(any, NodeType.objects.values_list("required", "recommended")))


def measure_soon() -> None:
    if is_anything_expected():
        wake("curation.quality.tasks.measure")


def link_check() -> LinkCheck:
    return LinkCheck.objects.first() or LinkCheck(pk=1)


def set_schedule(user: User, line: str) -> None:
    """A cron line, or none to turn the check off."""
    check_role(user, Role.ADMIN)
    try:
        line = checked_line(line)
    except ValueError as error:
        raise PortalError(str(error)) from None
    next_check = next(upcoming(line)) if line else None
    LinkCheck.objects.update_or_create(pk=1, defaults={"schedule": line, "next_check": next_check})


def start(user: User | None) -> None:
    """An admin who asks may have mended something, so dead and unknown links are then due at once."""
    if user:
        check_role(user, Role.ADMIN)
        doubtful = CheckedLink.State.DEAD, CheckedLink.State.UNKNOWN
        CheckedLink.objects.filter(state__in=doubtful).update(due=timezone.now())
    runner.restart(LinkCheck.objects.get_or_create(pk=1)[0], began=timezone.now())


def stop(user: User) -> None:
    check_role(user, Role.ADMIN)
    runner.cancel(LinkCheck.objects.all(), user)


def start_if_due() -> None:
    due = LinkCheck.objects.filter(next_check__lte=timezone.now())
    if (check := due.first()) and due.update(next_check=next(upcoming(check.schedule))):
        start(None)
