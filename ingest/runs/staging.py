"""Reading a run's files, and staging how the source differs from what is published."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing

import numpy as np
from django.conf import settings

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
from ingest.runs.part_maker import DueRows, PartMaker
from ingest.runs.sharing import Sharing
from ingest.runs.terms import RunTerms
from ingest.store.writing import PartWriter, reserve_row_ids
from kgportal.columnar.engine import warm_up
from kgportal.db import bulk
from kgportal.formats.documents import Document
from kgportal.jobs.ahead import ahead

COUNTED = ("rejected", "left_out", "dropped", "records_added")
SMALLEST_ROW = 20
"""In bytes. Files that are too small to fill a part at that rate are not shared out."""


def stage(attempt: Attempt, recipe: Recipe, fetched: Fetched) -> None:
    _Staging(attempt, MappedInput(recipe, fetched)).run()


class _Staging:
    def __init__(self, attempt: Attempt, input: MappedInput) -> None:
        self.attempt, self.input, self.spec = attempt, input, input.recipe.spec
        self.difference = Difference(attempt)
        earlier, by_file = self.difference.earlier, input.fetched.separate
        self.known = KnownRows(attempt.run.previous, earlier, input.recipe, by_file=by_file)
        large = sum(file.size for file in input.fetched.files) >= SMALLEST_ROW * settings.KGPORTAL_PART_ROWS
        shared = attempt.shared and large
        self.parts = PartWriter(attempt.run, eager=not shared)
        terms = RunTerms(attempt, attempt.run, shared=shared)
        self.maker = PartMaker(attempt, attempt.run, input, self.parts, terms)
        self.sharing = Sharing(attempt, self.maker)
        self.profile = ColumnCounter(self.spec)
        self.counts: Counter[str] = Counter()
        """By the name of a field of `Run`."""
        self.without_id: Counter[str] = Counter()
        self.unreadable = 0
        """The rows that the reader rejected. The thread that reads keeps this and what follows."""
        self.unread: list[str] = []
        self.notes: list[NoteData] = []

    def run(self) -> None:
        attempt, run = self.attempt, self.attempt.run
        assert run.version is not None
        document = Document(run.version.definition, f"Source {run.source.name}")
        attempt.report("Reading")
        due = ahead(self._due_rows(), self._while_waiting)
        with self.parts, closing(self.sharing), closing(due):
            for rows in due:
                if rows:
                    reserved = reserve_row_ids(int(np.count_nonzero(rows.ids)))
                    rows.ids[rows.ids > 0] = np.arange(reserved.start, reserved.stop)
                    self.sharing.add(rows)
                self._account()
            document.refuse(self.input.presence.errors())
            self.sharing.note(self.notes)
            self._account()
            attempt.report("Storing")
            while self.sharing.work_or_wait():
                self._account()
            # The last part is still being written.
            self.profile.save(attempt)
            self.known.keep_unread(self.unread)
            self._save_placements()
            attempt.report("Counting")
            self.difference.count(self.parts.counts(), self.known.gone())
        self.difference.stage(sorted(self.parts.parts))
        finder = DisagreementFinder(run)
        save_notes(attempt, [*finder.of_nodes(), *finder.of_edges()])
        self.difference.count_nodes(finder.nodes)
        warnings = list(self.input.presence.warnings())
        if run.records:
            warnings += empty_entries(self.spec, list(run.fill or ()), run.records)
        texts = [str(document.located(each)) for each in warnings]
        save_notes(attempt, [NoteData(Note.Kind.WARNING, "", None, "", "", text) for text in texts])

    def _while_waiting(self) -> bool:
        warm_up()
        return self.maker.terms.store_some()

    def _note(self, note: NoteData) -> None:
        if note.kind == Note.Kind.ROW:
            self.unreadable += 1
        elif note.kind == Note.Kind.FILE:
            self.unread.append(note.file)
            note = note._replace(reason=f"{note.reason} Its earlier rows stay.")
        self.notes.append(note)

    def _due_rows(self) -> Generator[DueRows | None, None, None]:
        for columns in self.input.batches(self._note):
            rows = self._compare(columns)
            yield rows.mapped_by(self.input) if rows and not self.sharing.is_shared else rows

    def _compare(self, columns: BatchColumns) -> DueRows | None:
        """What is new in a batch, with 1 for each id to come. Flawed rows are mapped again, for notes."""
        self.profile.look(batch := columns.batch)
        digests = self.known.digests(batch) ^ notation_digests(self.spec, self.input.settings, columns)
        known, flawed = self.known.meet(batch, digests)
        if not len(due := np.flatnonzero(~known | flawed)):
            return None
        columns = BatchColumns(batch.take(due)) if len(due) < len(known) else columns
        notes, self.notes = self.notes, []
        return DueRows(columns, digests[due], (~known[due]).astype(np.int64), notes)

    def _save_placements(self) -> None:
        run = self.attempt.run
        for placement in self.known.placements():
            with self.attempt.writing():
                bulk.insert(Placement, ("run", "block", "files", "spans"), [(run.pk, *placement)])

    def _account(self) -> None:
        for report in self.sharing.reports():
            save_notes(self.attempt, report.notes)
            self.counts.update(report.counts)
            self.without_id.update(report.without_id)
        counts = {name: self.counts[name] for name in COUNTED}
        counts["rejected"] += self.unreadable
        self.attempt.save(records=self.input.rows, without_id=dict(self.without_id), **counts)
