from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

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


def replace_notes(
    run: Run, kind: str, notes: Iterable[NoteData], transaction: Callable[[], AbstractContextManager[object]]
) -> None:
    """Make these the notes of one kind of all runs that share a reading, writing only what differs."""
    lacking, outdated = Counter(note._replace(value=note.value[:LONGEST_VALUE]) for note in notes), []
    for id, *fields in run.reading.notes.filter(kind=kind).values_list("id", *NoteData._fields):
        if lacking[note := NoteData(*fields)]:
            lacking[note] -= 1
        else:
            outdated.append(id)
    for ids in bulk.batched(outdated):
        with transaction():
            Note.objects.filter(id__in=ids).delete()
    for some in bulk.batched(lacking.elements(), 20_000):
        with transaction():
            insert_notes(run.reading, some)
