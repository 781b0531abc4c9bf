from collections.abc import Iterable

from ingest.models import Note, NoteData, Run
from ingest.runs.attempts import Attempt
from kgportal.db import bulk

LONGEST_VALUE = 1000


def save_notes(attempt: Attempt, notes: Iterable[NoteData]) -> None:
    for some in bulk.batched(notes, 20_000):
        with attempt.writing():
            insert_notes(attempt.run, some)


def insert_notes(run: Run, notes: Iterable[NoteData]) -> None:
    rows = (
        (run.pk, str(kind), file, row, field, value[:LONGEST_VALUE], reason)
        for kind, file, row, field, value, reason in notes
    )
    bulk.insert(Note, ("run", *NoteData._fields), rows)
