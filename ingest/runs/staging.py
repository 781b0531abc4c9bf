"""Reading a run's files, and staging how the source differs from what is published."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from django.conf import settings

from ingest import landing
from ingest.fetchers.base import Fetched
from ingest.mapper.empty_entries import idle_entries
from ingest.mapper.mapping import map_batch
from ingest.mapper.output import Mapped
from ingest.mapper.presence import Presence
from ingest.mapper.scope import BatchColumns
from ingest.mapper.survey import notation_digests, with_survey
from ingest.mapper.values import CONCEPT, ID, Settings
from ingest.models import Edge, Note, Placement, SourceRow, Statement, TermUse
from ingest.models.graph import LONGEST_ID
from ingest.readers.base import BadRecord, Batch, BrokenFile, InputFile, Reading, Remark, SkippedFile
from ingest.readers.files import read
from ingest.readers.relative_iris import default_base
from ingest.runs import chunks
from ingest.runs.attempts import Attempt
from ingest.runs.change_detection import KnownRows
from ingest.runs.columns import ColumnCounter
from ingest.runs.notes import NoteRow, save_notes
from ingest.runs.recipe import Recipe
from ingest.runs.totals import Totals
from ingest.runs.withdrawals import finish_staging
from ingest.runs.writer import Writer
from kgportal.db import bulk
from kgportal.formats.documents import Document
from mappings.models.terms import LONGEST_TERM

Kind = Note.Kind
COUNTED = ("records", "rejected", "left_out", "dropped", "records_added")
ANALYSE_FROM = 25_000


def stage(attempt: Attempt, recipe: Recipe, fetched: Fetched) -> None:
    _Staging(attempt, recipe, fetched).run()


def readings(recipe: Recipe, fetched: Fetched, *, every_column: bool = False) -> Iterator[Reading]:
    files = [InputFile(file.name, partial(landing.open_landed, file.checksum)) for file in fetched.files]
    yield from (
        SkippedFile(name, None, "Skipped: an `exclude` pattern names it.") for name in fetched.skipped
    )
    expected = list(Presence(recipe.spec).headers)
    options = recipe.read.model_copy(update={"base": recipe.read.base or default_base(recipe.source)})
    yield from read(
        files,
        options,
        expected=expected,
        separate=fetched.separate,
        exclude=recipe.exclude,
        every_column=every_column,
    )


def mapper_settings(recipe: Recipe, fetched: Fetched) -> Settings:
    """Made once for an input: they keep what its columns show of their notation, such as a decimal mark."""
    settings = Settings(
        recipe.kinds,
        {CONCEPT: LONGEST_TERM, ID: LONGEST_ID},
        recipe.read.date_order,
        recipe.read.decimal,
        recipe.tables,
    )
    return with_survey(settings, recipe.spec, partial(readings, recipe, fetched))


def notes_on(batch: Batch, mapped: Mapped) -> list[NoteRow]:
    found = [(record, Kind.ROW, "", "", reason) for record, reason in mapped.rejected.items()]
    found += [(loss.record, Kind.VALUE, loss.field, loss.value, loss.reason) for loss in mapped.losses]
    return [
        NoteRow(kind, batch.files[record], int(batch.rows[record]), field, value, reason)
        for record, kind, field, value, reason in sorted(found, key=lambda each: each[0])
    ]


class Stager:
    """Maps and stores what is new in each batch. It must see every batch of the source, in order."""

    def __init__(self, attempt: Attempt, recipe: Recipe, fetched: Fetched) -> None:
        self.attempt, self.recipe = attempt, recipe
        self.settings = mapper_settings(recipe, fetched)
        self.known = KnownRows(attempt.run.previous, recipe, by_file=fetched.separate)
        self.writer = Writer(attempt, recipe.spec)

    def stage(self, columns: BatchColumns, reserve: Callable[[int], Sequence[int] | None]) -> Totals | None:
        """`reserve` gives ids for so many rows. None if the batch needs no work, or it gives none."""
        batch = columns.batch
        digests = self.known.digests(batch) ^ notation_digests(self.recipe.spec, self.settings, columns)
        known, flawed = self.known.meet(batch, digests)
        due = np.flatnonzero(~known | flawed)
        if not len(due) or (reserved := reserve(int((~known).sum()))) is None:
            return None
        if len(due) < len(known):
            files = [batch.files[each] for each in due.tolist()]
            batch = Batch(batch.records.take(due), files, batch.rows[due])
            columns = BatchColumns(batch)
        mapped = map_batch(self.recipe.spec, self.settings, columns)
        fruitful = mapped.fruitful()
        ids = np.zeros(len(due), dtype=np.int64)
        ids[~known[due]] = reserved
        totals = self.writer.write(batch, digests[due], mapped, ids * fruitful)
        save_notes(self.attempt, notes_on(batch, mapped))
        rejected = len(mapped.rejected)
        totals.without_id = mapped.without_id
        totals.counts.update(
            rejected=rejected, left_out=int((~fruitful).sum()) - rejected, dropped=len(mapped.losses)
        )
        return totals


class _Staging:
    def __init__(self, attempt: Attempt, recipe: Recipe, fetched: Fetched) -> None:
        self.attempt, self.recipe, self.fetched = attempt, recipe, fetched
        self.stager = Stager(attempt, recipe, fetched)
        self.presence = Presence(recipe.spec)
        self.profile = ColumnCounter(recipe.spec)
        self.totals = Totals()
        self.batches = 0
        self.analyse_at = ANALYSE_FROM
        self.own_chunks: set[int] | None = None
        """Once others are invited, the batches that this worker took."""
        self.unread: list[str] = []
        self.notes: list[NoteRow] = []

    def run(self) -> None:
        self.attempt.report("Reading")
        try:
            for reading in readings(self.recipe, self.fetched):
                self._take(reading)
        finally:
            self.stager.writer.background.finish()
        if self.own_chunks is not None:
            for totals in chunks.collect(self.attempt, self.own_chunks):
                self.totals.add(totals)
        run = self.attempt.run
        assert run.version is not None
        document = Document(run.version.definition, f"Source {run.source.name}")
        document.refuse(self.presence.errors())
        self._flush()
        self.profile.save(self.attempt)
        self.stager.known.keep_unread(self.unread)
        self._save_placements()
        finish_staging(self.attempt, self.totals, self.stager.known.gone())
        doubts = [
            document.located(each)
            for each in (*self.presence.warnings(), *idle_entries(run, self.recipe.spec))
        ]
        save_notes(self.attempt, [NoteRow(Kind.WARNING, "", None, "", "", str(doubt)) for doubt in doubts])

    def _take(self, reading: Reading) -> None:
        match reading:
            case Batch():
                self._map(reading)
            case BadRecord(file, row, reason):
                self.totals.counts.update(records=1, rejected=1)
                self.notes.append(NoteRow(Kind.ROW, file, row, "", "", reason))
            case BrokenFile(file, reason):
                self.unread.append(file)
                self.notes.append(NoteRow(Kind.FILE, file, None, "", "", f"{reason} Its earlier rows stay."))
            case SkippedFile(file, row, reason):
                self.notes.append(NoteRow(Kind.SKIPPED, file, row, "", "", reason))
            case Remark(file, row, reason):
                self.notes.append(NoteRow(Kind.WARNING, file, row, "", "", reason))

    def _map(self, batch: Batch) -> None:
        self.totals.counts["records"] += len(batch.records)
        self._flush()
        columns = BatchColumns(batch)
        self.presence.look(columns)
        self.profile.look(batch)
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
        for placement in self.stager.known.placements():
            with self.attempt.writing():
                bulk.insert(
                    Placement, ("run", "block", "files", "spans"), [(self.attempt.run.pk, *placement)]
                )

    def _flush(self) -> None:
        save_notes(self.attempt, self.notes)
        self.notes = []
        counts = {name: self.totals.counts[name] for name in COUNTED}
        self.attempt.save(without_id=dict(self.totals.without_id), **counts)
