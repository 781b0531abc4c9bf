"""Deleting a source, with all that it states. Decisions and tables belong to the portal, and stay."""

from django.db import transaction

from ingest.models import Run, Source, SourceRow
from ingest.runs.cleanup import purge
from ingest.runs.publication import roll_back
from kgportal.db.bulk import batched
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.history.deletions import log_deletion
from projects.sources.edits import current


def delete(user: User | None, source: Source) -> None:
    with Project.lock():
        source = current(source)
        if run := source.runs.filter(status__in=[*Run.ACTIVE, Run.Status.HELD]).first():
            raise ConflictError(f"{run} of {source} is {run.status}. Cancel it, or let it end.")
        rows = source.published.records if source.published else 0
        log_deletion(user, "source", source.name, f"rows: {rows:,}; runs: {source.runs.count():,}")
        if first := source.runs.filter(status=Run.Status.SUCCEEDED, rolled_back=None).order_by("id").first():
            roll_back(user, first)
        runs, mapping = list(source.runs.values_list("id", flat=True)), source.mapping
        source.delete()
        mapping.delete()
    # A row without a source never shows, so these can go in short transactions.
    for some in batched(runs):
        purge(SourceRow.objects.filter(run__in=some), transaction.atomic)
