"""Working out when each source runs next, and starting those that are due."""

import logging
from datetime import datetime
from itertools import islice

from django.conf import settings
from django.utils import timezone

from ingest.models import Run, Source
from kgportal.jobs import runner
from kgportal.jobs.cron import upcoming
from kgportal.models import Project
from projects.models import Schedule

logger = logging.getLogger(__name__)


def next_runs(source: Source, count: int = 1) -> list[datetime]:
    if not (source.enabled and source.schedule):
        return []
    try:
        return list(islice(upcoming(source.schedule), count))
    except ValueError as error:
        logger.warning("The source %s is not scheduled: %s", source.name, error)
        return []


def plan(source: Source) -> None:
    """Make a source's `Schedule` fit its settings. One that fits stays, since it may be due."""
    stored, basis = Schedule.objects.filter(source=source), f"{source.schedule} {settings.TIME_ZONE}"
    if not (times := next_runs(source)):
        if stored.exists():
            stored.delete()
    elif not stored.filter(basis=basis).exists():
        Schedule.objects.update_or_create(source=source, defaults={"basis": basis, "next_run": times[0]})


def start_due() -> list[Run]:
    """Start each source whose time has come: once, however many were missed, and not while it is busy."""
    for source in Source.objects.all():
        plan(source)  # A new time zone, or a bulk update, sends no signal.
    started = []
    due = Schedule.objects.filter(next_run__lte=timezone.now())
    for source in [schedule.source for schedule in due.select_related("source")]:
        with Project.lock():
            moved_on = due.filter(source=source).update(next_run=next(upcoming(source.schedule)))
            if moved_on and not source.runs.filter(status__in=Run.ACTIVE).exists():
                started.append(source.runs.create(scheduled=True))
                runner.send(started[-1])
    return started
