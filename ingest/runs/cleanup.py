from collections.abc import Callable
from contextlib import AbstractContextManager

from django.db.models import QuerySet

from ingest.models import Chunk, Edge, Placement, SourceRow, Statement, TermCountChange, TermUse
from ingest.runs.attempts import Attempt
from kgportal.db.bulk import batched


def discard_unpublished(attempt: Attempt) -> None:
    """Clear what failed, cancelled and rolled-back runs staged, which publishing a later run would show."""
    run = attempt.run
    unpublished = run.dataset.runs.filter(pk__gt=run.previous_id or 0, pk__lte=run.pk)
    purge(SourceRow.objects.filter(run__in=unpublished), attempt.writing)
    withdrawn = SourceRow.objects.filter(withdrawn__in=unpublished)
    for ids in batched(list(withdrawn.values_list("id", flat=True))):
        with attempt.writing():
            SourceRow.objects.filter(id__in=ids).update(withdrawn=None)
    with attempt.writing():
        TermCountChange.objects.filter(run__in=unpublished).delete()
        Placement.objects.filter(run__in=unpublished).delete()
        Chunk.objects.filter(run__dataset=run.dataset_id).delete()
        run.notes.all().delete()


def purge(
    source_rows: QuerySet[SourceRow], transaction: Callable[[], AbstractContextManager[object]]
) -> None:
    """Delete rows that do not show, with all that they state, in short transactions."""
    for ids in batched(list(source_rows.order_by("id").values_list("id", flat=True))):
        with transaction():
            Statement.objects.filter(source_row__in=ids).delete()
            Edge.objects.of_rows(ids).delete()
            TermUse.objects.of_rows(ids).delete()
            SourceRow.objects.filter(id__in=ids).delete()
