"""Deleting a dataset with all that it states. Decisions and tables belong to the portal, and stay."""

from collections.abc import Iterator
from contextlib import contextmanager

from ingest.models import Dataset, Run, Source
from ingest.runs.publication import unpublish
from ingest.store.sweeping import mark_deleted
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.history.deletions import log_deletion


def delete_source(user: User | None, source: Source) -> None:
    with deleting(user, source) as dataset:
        rows = dataset.published.records if dataset.published else 0
        log_deletion(user, "source", dataset.name, f"rows: {rows:,}; runs: {dataset.runs.count():,}")


@contextmanager
def deleting(user: User | None, dataset: Dataset) -> Iterator[Dataset]:
    """Delete a dataset after the block, in one transaction with it. The block removes what refers to it."""
    with Project.lock():
        if not (current := Dataset.objects.filter(pk=dataset.pk).first()):
            raise ConflictError(f"Someone has deleted {dataset}.")
        runs, mapping = current.runs.order_by("id"), current.mapping
        if run := runs.filter(status__in=[*Run.ACTIVE, Run.Status.HELD]).last():
            raise ConflictError(f"{run} of {current} is {run.status}. Cancel it, or let it end.")
        yield current
        if first := runs.filter(status=Run.Status.SUCCEEDED, rolled_back=None).first():
            unpublish(user, first)
        mark_deleted(current.pk)
        current.delete()
        mapping.delete()
