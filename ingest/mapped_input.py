"""The one loop that reads a source's files and maps their rows.

Runs, validation, the wizard's dry run and the cleaned table use it, so they agree on every value and note.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ingest import landing
from ingest.fetchers.base import Fetched
from ingest.mapper.columns import BatchColumns
from ingest.mapper.mapping import map_batch
from ingest.mapper.notation import Notation
from ingest.mapper.output import Mapped
from ingest.mapper.presence import Presence
from ingest.mapper.settings import CONCEPT, ID, Settings
from ingest.mapper.survey import with_survey
from ingest.models import Note, NoteData
from ingest.readers.base import BadRecord, Batch, BrokenFile, Reading, Remark, SkippedFile
from ingest.readers.files import read
from ingest.readers.relative_iris import with_base
from ingest.recipe import Recipe
from ingest.store.parts import LONGEST_ID
from kgportal.formats.archives import InputFile
from mappings.models.terms import LONGEST_TERM

Kind = Note.Kind


@dataclass(frozen=True)
class MappedBatch:
    batch: Batch
    mapped: Mapped

    def notes(self) -> list[NoteData]:
        """The rejected rows and the dropped values, in the order of the rows."""
        found = [(row, Kind.ROW, "", "", reason) for row, reason in self.mapped.rejected.items()]
        found += [(row, Kind.VALUE, field, value, reason) for row, field, value, reason in self.mapped.losses]
        return [
            NoteData(kind, self.batch.files[row], int(self.batch.rows[row]), field, value, reason)
            for row, kind, field, value, reason in sorted(found, key=lambda each: each[0])
        ]

    def counts(self) -> dict[str, int]:
        """By the names of the fields of `Run` that add them up."""
        rejected, empty = len(self.mapped.rejected), int((~self.mapped.used_rows()).sum())
        return {"rejected": rejected, "left_out": empty - rejected, "dropped": len(self.mapped.losses)}


class MappedInput:
    """One pass over fetched files. Reading and mapping are two calls, since a run maps only its new rows."""

    def __init__(self, recipe: Recipe, fetched: Fetched) -> None:
        self.recipe, self.fetched = recipe, fetched
        self.presence = Presence(recipe.spec)
        longest = {CONCEPT: LONGEST_TERM, ID: LONGEST_ID}
        settings = Settings(recipe.kinds, longest, recipe.read.date_order, recipe.read.decimal, recipe.tables)
        self._survey = with_survey(settings, recipe.spec, self._readings).notation
        self.settings = replace(settings, notation=self._notation)
        self.notation: Notation | None = None
        """What the whole input shows, once a value has called for a survey."""
        self.rows = 0
        """How many were read so far, with those that the reader rejected."""
        self.whole = False
        """Whether the last row has been read."""

    def batches(
        self,
        on_note: Callable[[NoteData], object] = lambda note: None,
        *,
        limit: int | None = None,
        every_column: bool = False,
    ) -> Iterator[BatchColumns]:
        """The rows, or the first `limit` of them. `on_note` gets what the reader rejects or remarks on."""
        for reading in self._readings(every_column=every_column):
            if not isinstance(reading, Batch):
                self.rows += isinstance(reading, BadRecord)
                on_note(_note_on(reading))
                continue
            columns, size = BatchColumns(reading), len(reading.records)
            self.presence.look(columns)
            if limit is not None and self.rows + size > limit:
                if (room := limit - self.rows) > 0:
                    self.rows = limit
                    yield BatchColumns(reading.take(np.arange(room)))
                return
            self.rows += size
            yield columns
        self.whole = True

    def map(self, columns: BatchColumns) -> MappedBatch:
        return MappedBatch(columns.batch, map_batch(self.recipe.spec, self.settings, columns))

    def _notation(self) -> Notation:
        self.notation = self.notation or self._survey()
        return self.notation

    def _readings(self, *, every_column: bool = False) -> Iterator[Reading]:
        for name in self.fetched.skipped:
            yield SkippedFile(name, None, "Skipped: an `exclude` pattern names it.")
        yield from read(
            input_files(self.fetched),
            with_base(self.recipe.read, self.recipe.source),
            expected=list(self.presence.headers),
            separate=self.fetched.separate,
            exclude=self.recipe.exclude,
            every_column=every_column,
        )


def input_files(fetched: Fetched) -> list[InputFile]:
    return [InputFile(file.name, partial(landing.open_landed, file.checksum)) for file in fetched.files]


def _note_on(reading: BadRecord | BrokenFile | Remark) -> NoteData:
    if isinstance(reading, BrokenFile):
        return NoteData(Kind.FILE, reading.file, None, "", "", reading.reason)
    if isinstance(reading, BadRecord):
        kind = Kind.ROW
    else:
        kind = Kind.SKIPPED if isinstance(reading, SkippedFile) else Kind.WARNING
    return NoteData(kind, reading.file, reading.row, "", "", reading.reason)
