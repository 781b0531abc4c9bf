"""Reading a run's files, and staging how the source differs from what is published."""

from collections.abc import Callable, Sequence

import numpy as np
from django.conf import settings

from ingest.fetchers.base import Fetched
from ingest.mapped_input import MappedInput
from ingest.mapper.columns import BatchColumns
from ingest.mapper.empty_entries import empty_entries
from ingest.mapper.survey import notation_digests
from ingest.models import Edge, Note, NoteData, Placement, Run, SourceRow, Statement, TermUse
from ingest.recipe import Recipe
from ingest.runs import chunks
from ingest.runs.attempts import Attempt
from ingest.runs.change_detection import KnownRows
from ingest.runs.columns import ColumnCounter
from ingest.runs.notes import save_notes
from ingest.runs.totals import Totals
from ingest.runs.withdrawals import finish_staging
from ingest.runs.writer import Writer
from kgportal.db import bulk
from kgportal.formats.documents import Document, Problem
from mappings.language.spec import MappingSpec

COUNTED = ("rejected", "left_out", "dropped", "records_added")
ANALYSE_FROM = 25_000


def stage(attempt: Attempt, recipe: Recipe, fetched: Fetched) -> None:
    _Staging(attempt, MappedInput(recipe, fetched)).run()


class Stager:
    """Maps and stores what is new in each batch. It must see every batch of the source, in order."""

    def __init__(self, attempt: Attempt, input: MappedInput) -> None:
        self.attempt, self.input, self.spec = attempt, input, input.recipe.spec
        self.known = KnownRows(attempt.run.previous, input.recipe, by_file=input.fetched.separate)
        self.writer = Writer(attempt, self.spec)

    def stage(self, columns: BatchColumns, reserve: Callable[[int], Sequence[int] | None]) -> Totals | None:
        """`reserve` gives ids for so many rows. None if no row is new or flawed, or if it gives no ids."""
        batch = columns.batch
        digests = self.known.digests(batch) ^ notation_digests(self.spec, self.input.settings, columns)
        known, flawed = self.known.meet(batch, digests)
        due = np.flatnonzero(~known | flawed)
        if not len(due) or (reserved := reserve(int((~known).sum()))) is None:
            return None
        result = self.input.map(BatchColumns(batch.take(due)) if len(due) < len(known) else columns)
        ids = np.zeros(len(due), dtype=np.int64)
        ids[~known[due]] = reserved
        totals = self.writer.write(result.batch, digests[due], result.mapped, ids * result.mapped.used_rows())
        save_notes(self.attempt, result.notes())
        totals.without_id = result.mapped.without_id
        totals.counts.update(result.counts())
        return totals


class _Staging:
    def __init__(self, attempt: Attempt, input: MappedInput) -> None:
        self.attempt, self.input = attempt, input
        self.stager = Stager(attempt, input)
        self.profile = ColumnCounter(input.recipe.spec)
        self.totals = Totals()
        self.batches = 0
        self.analyse_at = ANALYSE_FROM
        self.own_chunks: set[int] | None = None
        """Once others are invited, the batches that this worker took."""
        self.unread: list[str] = []
        self.notes: list[NoteData] = []

    def run(self) -> None:
        self.attempt.report("Reading")
        try:
            for columns in self.input.batches(self._note):
                self._map(columns)
        finally:
            self.stager.writer.background.finish()
        if self.own_chunks is not None:
            for totals in chunks.collect(self.attempt, self.own_chunks):
                self.totals.add(totals)
        run = self.attempt.run
        assert run.version is not None
        document = Document(run.version.definition, f"Source {run.source.name}")
        document.refuse(self.input.presence.errors())
        self._flush()
        self.profile.save(self.attempt)
        self.stager.known.keep_unread(self.unread)
        self._save_placements()
        finish_staging(self.attempt, self.totals, self.stager.known.gone())
        warnings = [*self.input.presence.warnings(), *_empty_entries(run, self.input.recipe.spec)]
        texts = [str(document.located(each)) for each in warnings]
        save_notes(self.attempt, [NoteData(Note.Kind.WARNING, "", None, "", "", text) for text in texts])

    def _note(self, note: NoteData) -> None:
        if note.kind == Note.Kind.ROW:
            self.totals.counts["rejected"] += 1
        elif note.kind == Note.Kind.FILE:
            self.unread.append(note.file)
            note = note._replace(reason=f"{note.reason} Its earlier rows stay.")
        self.notes.append(note)

    def _map(self, columns: BatchColumns) -> None:
        self._flush()
        self.profile.look(columns.batch)
        added = self.totals.counts["records_added"]
        # Others read these tables meanwhile, and a plan made for small ones would read all of the new rows.
        if added >= self.analyse_at:
            bulk.analyse(SourceRow, Statement, Edge, TermUse)
            self.analyse_at = added * 4
        if self.attempt.shared and added >= settings.KGPORTAL_SHARE_FROM and self.own_chunks is None:
            self.own_chunks = set()
            chunks.invite(self.attempt.run, self.batches)
        if totals := self.stager.stage(columns, self._reserve):
            self.totals.add(totals)
        self.batches += 1

    def _reserve(self, count: int) -> Sequence[int] | None:
        if self.own_chunks is None:
            return bulk.reserve_ids(SourceRow, count)
        if (ids := chunks.take(self.attempt, self.batches, count)) is not None:
            self.own_chunks.add(self.batches)
        return ids

    def _save_placements(self) -> None:
        run = self.attempt.run
        for placement in self.stager.known.placements():
            with self.attempt.writing():
                bulk.insert(Placement, ("run", "block", "files", "spans"), [(run.pk, *placement)])

    def _flush(self) -> None:
        save_notes(self.attempt, self.notes)
        self.notes = []
        counts = {name: self.totals.counts[name] for name in COUNTED}
        self.attempt.save(records=self.input.rows, without_id=dict(self.totals.without_id), **counts)


def _empty_entries(run: Run, spec: MappingSpec) -> list[Problem]:
    """A run maps only its new rows, so this asks what is stored."""
    if not run.records:
        return []
    nodes, edges = Statement.objects.after(run), Edge.objects.after(run)
    used = [name for name in spec.nodes if nodes.filter(entry__name=name).exists()]
    used += [name for name in spec.named_edges() if edges.filter(entry__name=name).exists()]
    return empty_entries(spec, used, run.records)
