"""The notes on edges that wait for an end. Another source can add that end, so they are kept current."""

from django.db import transaction
from django.db.models import Q, QuerySet

from ingest.graph.edge_ends import waiting_edges
from ingest.models import Note, Run, Source
from ingest.runs.attempts import Attempt
from ingest.runs.notes import replace_notes, save_notes
from kgportal.jobs.leases import lease
from kgportal.snapshots import snapshot


def note_waiting_edges(attempt: Attempt) -> None:
    run = attempt.run
    if run.same_as:
        with lease("waiting edges"):
            attempt.save(waiting_edges=_replace_notes(run))
    else:
        notes = list(waiting_edges(run))
        save_notes(attempt, notes)
        attempt.save(waiting_edges=len(notes))


def review_after(run: Run) -> None:
    """Bring up to date the notes that a run which has just been published could have outdated."""
    # Runs that go side by side do not see each other's nodes.
    overtaken = _published().exclude(pk=run.pk).filter(finished__gte=run.started).exists()
    if run.records_added or run.records_withdrawn or overtaken:
        review(withdrawn=run.nodes_withdrawn > 0, but=None if overtaken else run)
        run.refresh_from_db(fields=["waiting_edges"])


def review(*, withdrawn: bool, but: Run | None = None) -> None:
    """Bring published runs' notes up to date. Unless nodes were `withdrawn`, only those that have any."""
    runs = _published().exclude(dataset__mapping__edge_entries=None)
    runs = runs.exclude(pk=but.pk) if but else runs
    runs = runs if withdrawn else runs.filter(waiting_edges__gt=0)
    if not runs.exists():
        return
    with lease("waiting edges"):
        for run in runs.select_related("dataset__mapping"):
            _replace_notes(run)


def _published() -> QuerySet[Run]:
    return Run.objects.filter(pk__in=Source.objects.exclude(published=None).values("published"))


def _replace_notes(run: Run) -> int:
    with snapshot():
        notes = list(waiting_edges(run))
    replace_notes(run, Note.Kind.WAITING, notes, transaction.atomic)
    sharing = Run.objects.filter(Q(pk=run.reading.pk) | Q(same_as=run.reading))
    sharing.exclude(waiting_edges=len(notes)).update(waiting_edges=len(notes))
    return len(notes)
