"""Pruning the landing files, cleaned tables and stored rows of old runs, after `KGPORTAL_LANDING_DAYS`."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from ingest import landing
from ingest.graph import segments
from ingest.models import Dataset, Run, Source
from ingest.run_kinds import RUN_KINDS
from ingest.runs.tasks import rebuild_damaged
from ingest.store.sweeping import GRACE, sweep_all
from kgportal import backups
from kgportal.celery import app
from kgportal.jobs.leases import LeaseHeldError, give_up, lease
from kgportal.models import Project
from projects.models.bronze import Bronze
from projects.models.drafts import Draft

AFTER_BACKUP = 300
"""Seconds until it tries again, while a backup is being written."""


@app.task
def prune() -> int:
    """Gives the number of landing files deleted."""
    try:
        with lease(backups.LEASE, give_up):
            deleted = _prune_old_runs() if settings.KGPORTAL_LANDING_DAYS else 0
            sweep_all()
    except LeaseHeldError:
        prune.apply_async(countdown=AFTER_BACKUP)
        return 0
    segments.sweep()
    rebuild_damaged()
    return deleted


def _prune_old_runs() -> int:
    recent = Run.objects.filter(
        Q(finished__gte=timezone.now() - timedelta(days=settings.KGPORTAL_LANDING_DAYS))
        | Q(status__in=[*Run.ACTIVE, Run.Status.HELD])
        | Q(pk__in=Dataset.objects.exclude(published=None).values("published"))
    )
    runs = recent | Run.objects.filter(
        kind__in=[name for name, kind in RUN_KINDS.items() if kind.keeps_files]
    )
    Bronze.objects.exclude(run__in=runs).exclude(
        run__in=runs.exclude(same_as=None).values("same_as")
    ).delete()
    with Project.lock():
        # A recent run can still be rolled back, to the one before it.
        old = Run.objects.exclude(pk__in=recent).exclude(
            pk__in=recent.exclude(previous=None).values("previous")
        )
        # An export may still be reading one that was published until just now.
        old.exclude(rolled_back__gt=timezone.now() - GRACE).filter(parts__isnull=False).update(parts=None)
    return landing.prune(set(_wanted(runs)))


def _wanted(runs: QuerySet[Run]) -> Iterator[str]:
    for landed in runs.values_list("landing", flat=True).iterator(100):
        yield from _checksums(landed)
    for fetch in Source.objects.values_list("fetch", flat=True):
        yield from _checksums(fetch)
    for draft in Draft.objects.all():
        yield from _checksums([draft.definition, draft.landing])


def _checksums(data: Any) -> Iterator[str]:
    """Every checksum in some JSON, whatever its shape: a draft need not be valid."""
    if isinstance(data, str) and landing.CHECKSUM.fullmatch(data):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _checksums(part)
