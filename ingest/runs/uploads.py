"""Keeping a source's uploaded files in step with the run that it shows.

An upload is the source's input until the next one. If a rollback left it there, the next run would publish
again what the curator has just taken back.
"""

from collections.abc import Iterable

from ingest.models import Run, Source


def take_back_upload(source: Source, undone: Iterable[Run], shown: Run | None) -> None:
    """If the source's input is an upload that only the `undone` runs read, go back to what `shown` read."""
    if shown and "upload" in source.fetch and any(run.fetch == source.fetch for run in undone):
        _read_as(source, shown)


def bring_back_upload(source: Source, run: Run) -> None:
    """Replaying an upload that was rolled back makes it the input again, unless there is a newer one."""
    original, previous = run.replay_of, run.previous
    if (
        original
        and original.rolled_back
        and "upload" in run.fetch
        and previous
        and previous.fetch == source.fetch
    ):
        _read_as(source, run)


def _read_as(source: Source, run: Run) -> None:
    if run.fetch == source.fetch or run.fetched is None:
        return
    implied = run.fetched.read
    source.fetch, source.trusted = run.fetch, run.trusted
    source.read = {key: value for key, value in run.read.items() if implied.get(key) != value}
    source.save(update_fields=["fetch", "trusted", "read"])
