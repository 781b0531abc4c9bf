"""Spreading a large run over workers.

Every worker reads the run's landed files from the start, which is the cheap part and needs nothing to be
passed between them, and maps and stores the batches that nobody has taken. The worker that owns the run
invites the others, collects what they counted, and alone resolves values and publishes.
"""

import time
from collections.abc import Iterator, Sequence

from ingest.models import Chunk, Run, SourceRow
from ingest.runs.attempts import Attempt
from ingest.runs.totals import Totals
from kgportal.db import bulk
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.jobs.heartbeats import held_here, is_silent

MOST_HELPERS = 8
"""Each reads all of the input, and all write to one database, so that more would add little."""


def invite(run: Run, first_batch: int) -> None:
    """If the broker cannot be reached, the run goes on alone."""
    for _ in range(MOST_HELPERS):
        if not runner.send_task("ingest.runs.tasks.help_with_run", run.pk, run.attempt, first_batch):
            return


def take(attempt: Attempt, number: int, size: int) -> Sequence[int] | None:
    """Claim a batch, with ids for its rows; None if it is taken. Ids so follow the source's order."""
    if attempt.run.chunks.filter(number=number).exists():
        return None
    with attempt.writing(lock=True):
        _, new = Chunk.objects.get_or_create(run=attempt.run, number=number, defaults=held_here())
        return bulk.reserve_ids(SourceRow, size) if new else None


def hand_in(attempt: Attempt, number: int, totals: Totals) -> None:
    with attempt.writing():
        attempt.run.chunks.filter(number=number).update(result=totals.to_json())


def collect(attempt: Attempt, own: set[int]) -> Iterator[Totals]:
    """What the others counted, once they have. If one of them has died, the run starts again."""
    run = attempt.run
    chunks = run.chunks.exclude(number__in=own)
    while waiting := list(chunks.filter(result="").values_list("error", "heartbeat")):
        if error := max(error for error, _ in waiting):
            raise PortalError(error)
        attempt.report("Waiting for other workers")
        if any(is_silent(heartbeat) for _, heartbeat in waiting):
            runner.release(Run.objects.get(pk=run.pk))
        time.sleep(0.05)
    for result in chunks.values_list("result", flat=True).iterator(10):
        yield Totals.from_json(result)
    # The rows stay, so that a worker who comes late finds nothing to take.
    chunks.update(result=Totals().to_json())
