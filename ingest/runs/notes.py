from collections.abc import Iterable
from typing import NamedTuple

from ingest.models import Note, Run
from ingest.runs.attempts import Attempt
from kgportal.db import bulk

LONGEST_VALUE = 1000


class NoteRow(NamedTuple):
    kind: str
    file: str
    row: int | None
    field: str
    value: str
    reason: str


def save_notes(attempt: Attempt, notes: Iterable[NoteRow]) -> None:
    for some in bulk.batched(notes, 20_000):
        with attempt.writing():
            insert_notes(attempt.run, some)


def insert_notes(run: Run, notes: Iterable[NoteRow]) -> None:
    rows = (
        (run.pk, str(kind), file, row, field, value[:LONGEST_VALUE], reason)
        for kind, file, row, field, value, reason in notes
    )
    bulk.insert(Note, ("run", *NoteRow._fields), rows)
