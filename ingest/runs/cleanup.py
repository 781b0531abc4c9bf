"""Clearing away what runs have staged and not published."""

from contextlib import suppress

from django.db import Error

from ingest.models import PartJob, Placement, Run, TermCountChange
from ingest.runs.attempts import Attempt
from ingest.store.sweeping import sweep
from kgportal.errors import PortalError
from kgportal.jobs.cancellation import StoppedError


def discard_unpublished(attempt: Attempt) -> None:
    """At the start of an attempt: clear what earlier ones, and failed or rolled-back runs, have left."""
    run = attempt.run
    unpublished = run.dataset.runs.filter(pk__gt=run.previous_id or 0, pk__lte=run.pk)
    with attempt.writing():
        attempt.save(parts=None)
        unpublished.filter(status=Run.Status.FAILED).update(parts=None)
        TermCountChange.objects.filter(run__in=unpublished).delete()
        Placement.objects.filter(run__in=unpublished).delete()
        PartJob.objects.filter(run__dataset=run.dataset_id).delete()
        run.notes.all().delete()
    if run.attempt > 1 or unpublished.count() > 1:
        sweep(run.dataset_id, own=run, check=attempt.check)


def discard_failed(attempt: Attempt) -> None:
    """Free the disk at once, since a full one may be why it failed. Otherwise the next run does it."""
    with suppress(Error, OSError, PortalError, StoppedError):
        sweep(attempt.run.dataset_id, own=attempt.run, check=attempt.check)
