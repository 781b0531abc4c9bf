from ingest.models import Edge, Record, Statement, Tally, Use
from ingest.models.chunks import Chunk
from ingest.models.graph import BLOCK_BITS
from ingest.runs.attempts import Attempt
from kgportal.bulk import batched


def discard_unpublished(attempt: Attempt) -> None:
    """Clear what failed, cancelled and rolled-back runs staged, which publishing a later run would show."""
    run = attempt.run
    unpublished = run.source.runs.filter(pk__gt=run.previous_id or 0, pk__lte=run.pk)
    for ids in batched(list(Record.objects.filter(run__in=unpublished).values_list("id", flat=True))):
        blocks = {id >> BLOCK_BITS for id in ids}
        with attempt.writing():
            Statement.objects.filter(record__in=ids).delete()
            Edge.objects.filter(block__in=blocks, record__in=ids).delete()
            Use.objects.filter(block__in=blocks, record__in=ids).delete()
            Record.objects.filter(id__in=ids).delete()
    for ids in batched(list(Record.objects.filter(withdrawn__in=unpublished).values_list("id", flat=True))):
        with attempt.writing():
            Record.objects.filter(id__in=ids).update(withdrawn=None)
    with attempt.writing():
        Tally.objects.filter(run__in=unpublished).delete()
        Chunk.objects.filter(run__source=run.source_id).delete()
        run.notes.all().delete()
