"""What a worker does when it is invited to help with another's run. See `chunks`."""

from contextlib import suppress
from functools import partial

from django.utils import timezone

from ingest.models import Run
from ingest.recipe import Recipe
from ingest.runs import chunks
from ingest.runs.attempts import Attempt
from kgportal.celery import app
from kgportal.db.bulk import asynchronous_commits
from kgportal.jobs.cancellation import StoppedError, cancellable
from kgportal.jobs.heartbeats import beating, this_worker
from kgportal.jobs.runner import explain

READING = "Reading"


@app.task
def help_with_run(run_id: int, attempt_number: int, first_batch: int) -> None:
    wanted = Run.objects.filter(pk=run_id, attempt=attempt_number, status=Run.Status.RUNNING, doing=READING)
    run = wanted.first()
    if run is None or run.chunks.filter(worker=this_worker()).exists():
        return
    attempt = Attempt(run)
    unfinished = run.chunks.filter(worker=this_worker(), result="")
    heartbeat = beating(run, lambda: unfinished.update(heartbeat=timezone.now()))
    with suppress(StoppedError), heartbeat, cancellable(attempt.check), asynchronous_commits():
        try:
            _help(attempt, first_batch)
        except StoppedError:
            raise
        except Exception as error:
            message = explain(run, error)
            with attempt.writing():
                unfinished.update(error=message)


def _help(attempt: Attempt, first_batch: int) -> None:
    from ingest.mapped_input import MappedInput
    from ingest.runs.staging import Stager

    run = attempt.run
    assert run.fetched is not None
    recipe = Recipe.of_run(run)
    if recipe.digest != run.recipe:
        return  # The schema or a table has changed since the run began.
    stager = Stager(attempt, MappedInput(recipe, run.fetched))
    for number, columns in enumerate(stager.input.batches()):
        reserve = partial(chunks.take, attempt, number) if number >= first_batch else lambda count: None
        if totals := stager.stage(columns, reserve):
            stager.writer.background.finish()
            chunks.hand_in(attempt, number, totals)
