"""Reading a run's files, and staging how the source differs from what is published."""

from collections import Counter

import numpy as np

from ingest.fetchers.base import Fetched
from ingest.graph.disagreements import DisagreementFinder
from ingest.mapped_input import MappedInput
from ingest.mapper.columns import BatchColumns
from ingest.mapper.empty_entries import empty_entries
from ingest.mapper.survey import notation_digests
from ingest.models import Note, NoteData, Placement
from ingest.recipe import Recipe
from ingest.runs.attempts import Attempt
from ingest.runs.change_detection import KnownRows
from ingest.runs.columns import ColumnCounter
from ingest.runs.differences import Difference
from ingest.runs.notes import save_notes
from ingest.runs.resolution import resolve_early
from ingest.runs.writer import Writer
from ingest.store.writing import PartWriter, reserve_row_ids
from kgportal.db import bulk
from kgportal.formats.documents import Document

COUNTED = ("rejected", "left_out", "dropped", "records_added")


def stage(attempt: Attempt, recipe: Recipe, fetched: Fetched) -> None:
    _Staging(attempt, MappedInput(recipe, fetched)).run()


class _Staging:
    def __init__(self, attempt: Attempt, input: MappedInput) -> None:
        self.attempt, self.input, self.spec = attempt, input, input.recipe.spec
        self.difference = Difference(attempt)
        earlier, by_file = self.difference.earlier, input.fetched.separate
        self.known = KnownRows(attempt.run.previous, earlier, input.recipe, by_file=by_file)
        self.parts = PartWriter(attempt.run, shared=attempt.shared)
        self.writer = Writer(attempt, self.spec, self.parts)
        self.profile = ColumnCounter(self.spec)
        self.counts: Counter[str] = Counter()
        """By the name of a field of `Run`."""
        self.without_id: Counter[str] = Counter()
        self.unread: list[str] = []
        self.notes: list[NoteData] = []

    def run(self) -> None:
        attempt, run = self.attempt, self.attempt.run
        assert run.version is not None
        document = Document(run.version.definition, f"Source {run.source.name}")
        attempt.report("Reading")
        with self.parts:
            for columns in self.input.batches(self._note):
                self._map(columns)
            document.refuse(self.input.presence.errors())
            self._flush()
            self.parts.flush()
            resolve_early(attempt, self.writer.terms())
        self.profile.save(attempt)
        self.known.keep_unread(self.unread)
        self._save_placements()
        attempt.report("Counting")
        self.difference.stage(self.parts.parts, self.known.gone())
        self.difference.count_nodes()
        finder = DisagreementFinder(run)
        save_notes(attempt, [*finder.of_nodes(), *finder.of_edges()])
        warnings = list(self.input.presence.warnings())
        if run.records:
            warnings += empty_entries(self.spec, list(run.fill or ()), run.records)
        texts = [str(document.located(each)) for each in warnings]
        save_notes(attempt, [NoteData(Note.Kind.WARNING, "", None, "", "", text) for text in texts])

    def _note(self, note: NoteData) -> None:
        if note.kind == Note.Kind.ROW:
            self.counts["rejected"] += 1
        elif note.kind == Note.Kind.FILE:
            self.unread.append(note.file)
            note = note._replace(reason=f"{note.reason} Its earlier rows stay.")
        self.notes.append(note)

    def _map(self, columns: BatchColumns) -> None:
        """Map and store what is new in a batch. Flawed rows are mapped again, for their notes."""
        self._flush()
        self.profile.look(batch := columns.batch)
        digests = self.known.digests(batch) ^ notation_digests(self.spec, self.input.settings, columns)
        known, flawed = self.known.meet(batch, digests)
        if not len(due := np.flatnonzero(~known | flawed)):
            return
        result = self.input.map(BatchColumns(batch.take(due)) if len(due) < len(known) else columns)
        ids, reserved = np.zeros(len(due), dtype=np.int64), reserve_row_ids(int((~known).sum()))
        ids[~known[due]] = np.arange(reserved.start, reserved.stop)
        ids *= result.mapped.used_rows()
        self.writer.write(result.batch, digests[due], result.mapped, ids)
        save_notes(self.attempt, result.notes())
        self.without_id.update(result.mapped.without_id)
        self.counts.update(result.counts(), records_added=int(np.count_nonzero(ids)))

    def _save_placements(self) -> None:
        run = self.attempt.run
        for placement in self.known.placements():
            with self.attempt.writing():
                bulk.insert(Placement, ("run", "block", "files", "spans"), [(run.pk, *placement)])

    def _flush(self) -> None:
        save_notes(self.attempt, self.notes)
        self.notes = []
        counts = {name: self.counts[name] for name in COUNTED}
        self.attempt.save(records=self.input.rows, without_id=dict(self.without_id), **counts)
