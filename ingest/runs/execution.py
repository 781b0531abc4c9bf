"""What a worker, or the command, does with a run from claiming it to its end."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone
from django.utils.module_loading import import_string

from ingest.definitions.checks import check_definition
from ingest.definitions.storage import fetch_context
from ingest.fetchers.base import Fetched
from ingest.fetchers.dispatch import fetch
from ingest.fetchers.spec import FetchSpec
from ingest.models import Note, Run, Source
from ingest.models.logs import NoteData
from ingest.recipe import Recipe
from ingest.runs import queue
from ingest.runs.attempts import Attempt, StoppedError, Watcher, explain
from ingest.runs.cleanup import discard_unpublished
from ingest.runs.holds import reason_to_hold
from ingest.runs.merges import note_merges
from ingest.runs.notes import save_notes
from ingest.runs.publication import publish
from ingest.runs.resolution import resolve_staged
from ingest.runs.waiting_edges import note_waiting_edges
from ingest.signals import run_ended
from kgportal.db.bulk import unhurried_commits
from kgportal.errors import PortalError
from kgportal.formats.documents import Document
from mappings.definitions.checks import check_mapping
from mappings.definitions.versions import spec_of

OUTAGE_SECONDS = 30
"""How long a failed run waits for the database to take its reason. After that it is left to the sweep."""
SPARE_BYTES = 256 << 10
INHERITED = ("records", "rejected", "left_out", "dropped", "without_id", "nodes", "fill")


def run_here(source: Source, watcher: Watcher | None = None) -> Run:
    """Run a source in this process and wait for the end, also if a worker should take the run first."""
    queue.recover()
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
            queue.recover()
    except KeyboardInterrupt:
        with suppress(PortalError):
            queue.cancel(None, run)
        raise
    run.refresh_from_db()
    return run


def execute(run_id: int, watcher: Watcher | None = None, *, shared: bool = True) -> Run | None:
    """Carry out a waiting run. None if it cannot be claimed, so a task delivered twice is harmless."""
    run = queue.claim(run_id)
    if run is None:
        return None
    attempt = Attempt(run, watcher, shared and connection.vendor == "postgresql")
    with suppress(StoppedError), attempt.beating():
        try:
            with _spare_room():
                import_string(run.behaviour.executor)(attempt)
        except StoppedError:
            raise
        except Exception as error:
            _fail(attempt, error)
        run_ended.send_robust(Run, run=run)
    return run


@contextmanager
def _spare_room() -> Iterator[None]:
    """Hold a little of the disk, so that a run which fills the rest can still store why it failed."""
    with TemporaryFile(dir=settings.KGPORTAL_HOME, buffering=0) as spare:
        spare.write(os.urandom(SPARE_BYTES))  # Zeros take no room where files are compressed.
        yield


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
    if previous and before and previous.recipe == run.recipe and before.files == fetched.files:
        attempt.save(
            same_as=previous.same_as or previous, **{name: getattr(previous, name) for name in INHERITED}
        )
    else:
        from ingest.runs.staging import stage  # It brings pandas, which an unchanged source does not need.

        with unhurried_commits():
            stage(attempt, recipe, fetched)
    with unhurried_commits():
        resolve_staged(attempt)
    note_waiting_edges(attempt)
    note_merges(attempt)

    if reason := reason_to_hold(run):
        attempt.save(status=Run.Status.HELD, error=reason, doing="")
    else:
        attempt.report("Publishing")
        publish(run, attempt.ending())


def inputs_of(source: Source, fetched: Fetched) -> dict[str, Any]:
    """The fields in which a run keeps what was fetched, and with which settings."""
    used = {"fetch": source.fetch, "trusted": source.trusted, "read": fetched.read | source.read}
    return {"landing": asdict(fetched), **used}


def _fetch(attempt: Attempt) -> Fetched:
    source, previous = attempt.run.source, attempt.run.previous
    attempt.report("Fetching")
    known = previous.fetched if previous and previous.fetch == source.fetch else None
    context = replace(fetch_context(source), previous=known, tick=attempt.report)
    fetched = fetch(FetchSpec.model_validate(source.fetch), context)
    attempt.save(**inputs_of(source, fetched))
    return fetched


def _fail(attempt: Attempt, error: Exception) -> None:
    message, deadline = explain(attempt.run, error), time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            attempt.save(status=Run.Status.FAILED, error=message, doing="", finished=timezone.now())
            return
        except (OperationalError, InterfaceError):
            if time.monotonic() > deadline:
                raise
            connection.close()
            time.sleep(1)
