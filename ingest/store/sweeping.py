"""Deleting the files that no run lists. A reader has a day to finish with a state that it began on.

Only what this database's runs wrote is deleted, so the wrong database, or an old dump, destroys nothing.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q
from django.utils import timezone

from ingest.models import Dataset, Run
from ingest.store.parts import ROOT, StoredPart, names_in, prefix_of
from kgportal.columnar import engine, files
from kgportal.files import stored_files

GRACE = timedelta(days=1)
DELETED = "deleted"


def sweep(dataset: int, *, own: Run | None = None, check: Callable[[], None] = lambda: None) -> None:
    """Spares the files of a run under way, unless it is the caller's `own` and has written none yet.

    `check` raises if that run is no longer the caller's. The files are listed before it and before the runs
    are read, so none that is written meanwhile can be taken for an orphan.
    """
    folder = f"{ROOT}/{dataset}/"
    stored = list(stored_files(folder))
    check()
    wanted, ended, busy = set(), set(), False
    runs = Run.objects.filter(dataset=dataset).values_list("id", "created", "status", "parts")
    for id, created, status, parts in runs:
        wanted |= names_in(map(StoredPart.from_json, parts or ()))
        if status == Run.Status.RUNNING and not (own and own.pk == id):
            busy = True
        else:
            ended.add(prefix_of(dataset, id, created))
    deleted = folder + DELETED in stored and not Dataset.objects.filter(pk=dataset).exists()
    for name in stored:
        if deleted or (name not in wanted and "-".join(name.split("-")[:2]) + "-" in ended):
            files.delete(name)
    if not busy:
        files.clear_copies(folder, wanted)


def mark_deleted(dataset: int) -> None:
    """Start the day after which a deleted dataset's files go."""
    default_storage.save(f"{ROOT}/{dataset}/{DELETED}", ContentFile(b""))


def sweep_all() -> None:
    cutoff = timezone.now() - GRACE
    abandoned = Q(rolled_back__lt=cutoff) | Q(status=Run.Status.CANCELLED, finished__lt=cutoff)
    Run.objects.filter(abandoned | Q(status=Run.Status.FAILED), parts__isnull=False).update(parts=None)
    engine.clear_spills(GRACE.total_seconds())
    with suppress(FileNotFoundError):
        for dataset in filter(str.isdigit, default_storage.listdir(ROOT)[0]):
            mark = f"{ROOT}/{dataset}/{DELETED}"
            if not default_storage.exists(mark) or default_storage.get_modified_time(mark) < cutoff:
                sweep(int(dataset))
