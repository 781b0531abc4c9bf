"""What a worker, or the command, does with a run from claiming it to its end."""

import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.module_loading import import_string

from ingest.definitions.checks import check_definition
from ingest.definitions.storage import fetch_context
from ingest.fetchers.base import Fetched
from ingest.fetchers.dispatch import fetch
from ingest.fetchers.spec import FetchSpec
from ingest.models import Note, NoteData, PartJob, Run, Source
from ingest.recipe import Recipe
from ingest.runs import queue
from ingest.runs.attempts import MOST_ATTEMPTS, Attempt, Watcher
from ingest.runs.cleanup import discard_failed, discard_unpublished
from ingest.runs.counting_ahead import begin_log
from ingest.runs.holds import reason_to_hold
from ingest.runs.merges import note_merges
from ingest.runs.notes import save_notes
from ingest.runs.publication import publish
from ingest.runs.resolution import resolve_staged
from ingest.runs.waiting_edges import note_waiting_edges
from ingest.signals import run_ended
from ingest.store.reading import Store
from kgportal.columnar.engine import warm_up
from kgportal.db.bulk import asynchronous_commits
from kgportal.errors import PortalError
from kgportal.formats.documents import Document
from kgportal.garbage import importing
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import RUN_JOB, RUN_LINE, JobKind
from mappings.definitions.checks import check_mapping
from mappings.definitions.versions import spec_of

INHERITED = ("records", "rejected", "left_out", "dropped", "without_id", "nodes", "fill", "parts")


class Runs(JobKind[Run]):
    """A dataset's runs take turns, oldest first. Each kind of run has its own executor."""

    model = Run
    attempts = MOST_ATTEMPTS

    def __init__(self, watcher: Watcher | None = None, *, shared: bool = True) -> None:
        self.watcher, self.shared = watcher, shared

    def perform(self, claim: Claim[Run]) -> None:
        attempt = Attempt(claim.job, self.watcher, shared=self.shared)
        try:
            import_string(attempt.run.behaviour.executor)(attempt)
        except (Exception, KeyboardInterrupt):
            discard_failed(attempt)
            raise

    def task_for(self, job: Run) -> str:
        return RUN_LINE if job.behaviour.in_line else RUN_JOB

    def admit(self, job: Run) -> bool:
        runs = job.dataset.runs
        if runs.filter(Q(status=Run.Status.RUNNING) | Q(status=Run.Status.QUEUED, pk__lt=job.pk)).exists():
            return False
        replaced = f"Run {job.pk} took its place before anyone confirmed it."
        runner.cancel(runs.filter(status=Run.Status.HELD), None, replaced)
        job.previous = job.dataset.published
        return True

    def may_retry(self, job: Run) -> bool:
        replaced = not job.behaviour.in_line and self.line(job.pk).exists()
        return super().may_retry(job) and not replaced

    def ended(self, job: Run) -> None:
        run_ended.send_robust(Run, run=job)

    def queued(self) -> QuerySet[Run]:
        busy = Run.objects.filter(status=Run.Status.RUNNING).values("dataset")
        return super().queued().exclude(dataset__in=busy)

    def line(self, pk: int) -> QuerySet[Run]:
        return super().queued().filter(dataset__runs=pk)


class Parts(JobKind[PartJob]):
    """Whichever task comes makes the oldest part, since a busy worker can sit on a message for long."""

    model = PartJob

    def perform(self, claim: Claim[PartJob]) -> None:
        from ingest.runs.sharing import make_part

        make_part(claim)

    def task_for(self, job: PartJob) -> str:
        return RUN_LINE

    def line(self, pk: int) -> QuerySet[PartJob]:
        return self.queued()


def run_here(source: Source, watcher: Watcher | None = None) -> Run:
    """Run a source in this process and wait for the end, also if a worker should take the run first."""
    runner.recover(Run)
    return run_and_wait(queue.enqueue(None, source), watcher)


def run_and_wait(run: Run, watcher: Watcher | None = None) -> Run:
    try:
        while execute(run.pk, watcher, shared=False) is None:
            run.refresh_from_db()
            if not run.active:
                break
            if watcher:
                watcher(run)
            time.sleep(0.5)
            runner.recover(Run)
    except KeyboardInterrupt:
        with suppress(PortalError):
            queue.cancel(None, run)
        raise
    run.refresh_from_db()
    return run


def execute(run_id: int, watcher: Watcher | None = None, *, shared: bool = True) -> Run | None:
    """Carry out a waiting run. None if it cannot be claimed, so a task delivered twice is harmless."""
    return runner.run(Runs(watcher, shared=shared), run_id)


def ingest_source(attempt: Attempt) -> None:
    run, source = attempt.run, attempt.run.source
    version = run.version or source.mapping.current()
    spec = spec_of(version)
    if run.landing is None:
        check_definition(source)
    Document(version.definition, f"Source {source.name}").refuse(check_mapping(spec))
    fetched = run.fetched or _fetch(attempt)
    recipe = Recipe.of(spec, run.read, run.fetch, run.source.name)
    attempt.save(version=version, recipe=recipe.digest)
    discard_unpublished(attempt)
    save_notes(attempt, [NoteData(Note.Kind.FETCH, "", None, "", "", text) for text in fetched.notes])

    previous, before = run.previous, run.previous and run.previous.fetched
    unchanged = previous and before and previous.recipe == run.recipe and before.files == fetched.files
    if previous and unchanged and Store.kept(previous):
        attempt.save(
            same_as=previous.same_as or previous, **{name: getattr(previous, name) for name in INHERITED}
        )
    else:
        if previous:
            warm_up()
        with importing():  # It brings pandas, which an unchanged source does not need.
            from ingest.runs.staging import stage

        with asynchronous_commits():
            stage(attempt, recipe, fetched)
    with asynchronous_commits():
        resolve_staged(attempt)
    log = None if (reason := reason_to_hold(run)) else begin_log(run)
    note_waiting_edges(attempt)
    note_merges(attempt)

    if reason:
        attempt.save(status=Run.Status.HELD, error=reason, doing="")
    else:
        attempt.report("Publishing")
        publish(run, attempt.ending(), log)


def inputs_of(source: Source, fetched: Fetched) -> dict[str, Any]:
    """The fields in which a run keeps what was fetched, and with which settings."""
    used = {"fetch": source.fetch, "trusted": source.trusted, "read": fetched.read | source.read}
    return {"landing": asdict(fetched), **used}


def _fetch(attempt: Attempt) -> Fetched:
    source = attempt.run.source
    attempt.report("Fetching")
    context = fetch_context(source, attempt.run.previous, attempt.report)
    fetched = fetch(FetchSpec.model_validate(source.fetch), context)
    attempt.save(**inputs_of(source, fetched))
    return fetched
