"""Keeping a source's uploaded files in step with its published run.

An upload is the source's input until the next one. If a rollback left it there, the next run would publish
again what the curator has just rolled back.
"""

from collections.abc import Iterable

from ingest.models import Run, Source


def restore_previous_upload(run: Run, undone: Iterable[Run]) -> None:
    """If the source's input is an upload that only the `undone` runs read, go back to that before `run`."""
    source, shown = Source.objects.get(pk=run.dataset_id), run.previous
    if shown and "upload" in source.fetch and any(each.fetch == source.fetch for each in undone):
        _read_as(source, shown)


def restore_replayed_upload(run: Run) -> None:
    """Replaying an upload that was rolled back makes it the input again, unless there is a newer one."""
    source, previous = Source.objects.get(pk=run.dataset_id), run.previous
    undone = run.replay_of and run.replay_of.rolled_back
    if undone and "upload" in run.fetch and previous and previous.fetch == source.fetch:
        _read_as(source, run)


def _read_as(source: Source, run: Run) -> None:
    if run.fetch == source.fetch or run.fetched is None:
        return
    implied = run.fetched.read
    source.fetch, source.trusted = run.fetch, run.trusted
    source.read = {key: value for key, value in run.read.items() if implied.get(key) != value}
    source.save(update_fields=["fetch", "trusted", "read"])
