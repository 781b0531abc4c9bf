"""The outbox: a notice is stored before it is sent, so a failed one stays visible and is retried."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from ingest.models import Run
from ingest.runs.summary import in_words
from kgportal.errors import PortalError
from kgportal.wording import counted
from projects.models.notices import Event, Notice, Subscription

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 8
FIRST_WAIT = timedelta(minutes=5)
"""Doubled after each attempt."""


def announce(run: Run) -> None:
    """Tell the subscribers of a run that has ended. Nobody is told twice."""
    if event := _event_of(run):
        ended = run.finished or run.heartbeat
        for subscription in Subscription.objects.filter(source=run.dataset_id, since__lte=ended):
            if event in subscription.events:
                notice, new = run.notices.get_or_create(
                    subscription=subscription, event=event, defaults={"content": _content(run, event)}
                )
                if new:
                    send(notice)


def send(notice: Notice) -> None:
    """Make one attempt, unless somebody else just has. The notice then tells how it went."""
    from projects.notices.channels import deliver

    untouched = Notice.objects.unsent().filter(pk=notice.pk, attempts=notice.attempts)
    if not untouched.update(attempts=notice.attempts + 1, tried=timezone.now()):
        return
    try:
        deliver(notice.subscription, notice.content)
    except PortalError as error:
        logger.warning("A notice of run %s did not reach %s: %s", notice.run_id, notice.subscription, error)
        notice.error = str(error).replace("\0", "")
    else:
        notice.error, notice.sent = "", timezone.now()
    notice.save(update_fields=["error", "sent"])


def send_overdue() -> None:
    for notice in Notice.objects.unsent().filter(attempts__lt=MOST_ATTEMPTS).order_by("id"):
        if notice.tried is None or notice.tried + FIRST_WAIT * 2 ** (notice.attempts - 1) <= timezone.now():
            send(notice)


def send_test(subscription: Subscription) -> None:
    from projects.notices.channels import deliver

    source = subscription.source
    text = f"Notices about the runs of {source} will arrive like this one."
    deliver(
        subscription, {"event": "test", "title": f"{source}: a test", "text": text, "source": source.name}
    )


def _event_of(run: Run) -> Event | None:
    if run.status == Run.Status.SUCCEEDED:
        return Event.CANDIDATES if run.new_candidates else None
    return Event(run.status) if run.status in Event.values else None


def _content(run: Run, event: Event) -> dict[str, Any]:
    news = {
        Event.FAILED: f"run {run.pk} failed",
        Event.HELD: f"run {run.pk} waits for confirmation",
        Event.CANDIDATES: counted(run.new_candidates, "new candidate"),
    }
    return {
        "event": event.value,
        "title": f"{run.source}: {news[event]}",
        "text": in_words(run),
        "url": settings.KGPORTAL_URL + run.get_absolute_url() if settings.KGPORTAL_URL else None,
        "source": run.source.name,
        "run": run.pk,
    } | {name: getattr(run, name) for name in ("status", "error", "records", "rejected", "new_candidates")}
