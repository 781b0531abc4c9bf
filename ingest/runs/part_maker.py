"""From a run's new rows to parts. The run's own worker and those that help it do this alike."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any, NamedTuple, Self

import numpy as np

from ingest.mapped_input import MappedBatch, MappedInput
from ingest.mapper.columns import BatchColumns
from ingest.models import NoteData, Run
from ingest.readers import packing
from ingest.readers.base import Positions
from ingest.readers.tables import Table
from ingest.runs.terms import RunTerms
from ingest.runs.writer import Writer
from ingest.store.writing import PartWriter
from kgportal.jobs.claims import Claim


class DueRows(NamedTuple):
    """The rows of a batch that are to be mapped."""

    columns: BatchColumns
    digests: Positions
    ids: Positions
    """0 for a row that is stored already, and is mapped only for its notes."""
    notes: list[NoteData]
    """What the reader noted before it."""
    mapped: MappedBatch | None = None

    def mapped_by(self, input: MappedInput) -> Self:
        """Without the records, which as parsed JSON or XML are too large to wait in a queue."""
        mapped, places = input.map(self.columns).mapped, replace(self.columns.batch, records=Table((), ()))
        return self._replace(columns=BatchColumns(places), mapped=MappedBatch(places, mapped))

    def packed(self) -> bytes | None:
        notes = [(str(kind), str(file), *rest) for kind, file, *rest in self.notes]
        return packing.pack(self.columns.batch, (self.digests.tobytes(), self.ids.tobytes(), notes))

    @classmethod
    def unpacked(cls, stream: IO[bytes], size: int) -> Iterator[Self]:
        while stream.tell() < size:
            batch, (digests, ids, notes) = packing.unpack(stream)
            digests, ids = (np.frombuffer(each, np.int64) for each in (digests, ids))
            yield cls(BatchColumns(batch), digests, ids, list(map(NoteData._make, notes)))


class Report(NamedTuple):
    """What mapping some rows adds to their run's account."""

    notes: list[NoteData]
    counts: dict[str, int]
    """By the name of a field of `Run`."""
    without_id: dict[str, int]


class PartMaker:
    def __init__(
        self, claim: Claim[Any], run: Run, input: MappedInput, parts: PartWriter, terms: RunTerms
    ) -> None:
        self.input, self.parts, self.terms = input, parts, terms
        self.writer = Writer(claim, run, input.recipe.spec, parts, self.terms)

    def add(self, rows: DueRows) -> Report:
        result = rows.mapped or self.input.map(rows.columns)
        ids = rows.ids * result.mapped.used_rows()
        self.writer.write(result.batch, rows.digests, result.mapped, ids)
        if self.parts.is_full:
            self.parts.flush()
            self.terms.keep_up()
        counts = result.counts() | {"records_added": int(np.count_nonzero(ids))}
        return Report(rows.notes + result.notes(), counts, dict(result.mapped.without_id))

    def end_part(self) -> None:
        """After its last row: store the terms that wait, while threads sort and compress it."""
        self.parts.flush()
        self.terms.store_all()
