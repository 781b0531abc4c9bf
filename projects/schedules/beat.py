"""Keeps Celery beat's table in step with the sources, and starts what is due."""

import json
import logging
from collections.abc import Iterator
from datetime import datetime
from hashlib import blake2b
from itertools import islice

from django.conf import settings
from django_celery_beat.models import CrontabSchedule, PeriodicTask

from ingest.definitions.cron import Cron
from ingest.models import Run, Source
from kgportal.celery import QUICK
from kgportal.jobs import runner
from kgportal.models import Project

logger = logging.getLogger(__name__)

TASK = "projects.schedules.tasks.run_on_schedule"


def synchronise() -> None:
    """An entry that is right stays untouched: beat counts from its last change until it has run once."""
    with Project.lock():
        wanted = {name: (source, crontab) for name, source, crontab in _entries()}
        entries = PeriodicTask.objects.filter(task=TASK)
        present = set(entries.values_list("name", flat=True))
        entries.filter(name__in=present - wanted.keys()).delete()
        for name in wanted.keys() - present:
            source, crontab = wanted[name]
            schedule = CrontabSchedule.objects.filter(**crontab).first()
            PeriodicTask.objects.create(
                name=name,
                task=TASK,
                queue=QUICK,
                args=json.dumps([source]),
                crontab=schedule or CrontabSchedule.objects.create(**crontab),
            )


def start_due(source_id: int) -> Run | None:
    """Start a scheduled run, unless the source is still busy with an earlier one."""
    with Project.lock():
        source = Source.objects.filter(pk=source_id, enabled=True).exclude(schedule="").first()
        if source is None or source.runs.filter(status__in=Run.ACTIVE).exists():
            return None
        run = source.runs.create(scheduled=True)
        runner.send(run)
        return run


def next_runs(source: Source, count: int = 1) -> list[datetime]:
    cron = _cron_of(source)
    return list(islice(cron.upcoming(), count)) if cron else []


def _cron_of(source: Source) -> Cron | None:
    if not (source.enabled and source.schedule):
        return None
    try:
        return Cron.parse(source.schedule)
    except ValueError as error:
        logger.warning("The source %s is not scheduled: %s", source.name, error)
        return None


def _entries() -> Iterator[tuple[str, int, dict[str, str]]]:
    for source in Source.objects.filter(enabled=True).exclude(schedule=""):
        if cron := _cron_of(source):
            for days, weekdays in cron.days:
                parts = {"minute": cron.minutes, "hour": cron.hours, "month_of_year": cron.months}
                parts |= {"day_of_month": days, "day_of_week": weekdays}
                crontab = {name: ",".join(map(str, sorted(values))) for name, values in parts.items()}
                crontab["timezone"] = settings.TIME_ZONE
                digest = blake2b(json.dumps(crontab).encode(), digest_size=8).hexdigest()
                yield f"source-{source.pk}-{digest}", source.pk, crontab
