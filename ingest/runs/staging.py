"""Reading a run's files, and staging how the source differs from what is published."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from ingest import landing
from ingest.fetchers.base import Fetched
from ingest.mapper.mapping import map_batch
from ingest.mapper.output import Mapped
from ingest.mapper.presence import Presence
from ingest.mapper.scope import BatchColumns
from ingest.mapper.values import CONCEPT, ID, Settings
from ingest.models import Note, Record, Statement, Tally
from ingest.models.graph import LONGEST_ID, parse_facts
from ingest.readers.base import BadRecord, Batch, BrokenFile, InputFile, Reading, Remark
from ingest.readers.reading import read
from ingest.runs.attempts import Attempt
from ingest.runs.known import KnownRecords
from ingest.runs.notes import NoteRow, save_notes
from ingest.runs.recipe import Recipe
from ingest.runs.writing import Writer
from kgportal import bulk
from kgportal.documents import Document
from mappings.models.terms import LONGEST_TERM

Kind = Note.Kind


def stage(attempt: Attempt, recipe: Recipe, fetched: Fetched) -> None:
    _Staging(attempt, recipe, fetched).run()


def readings(recipe: Recipe, fetched: Fetched) -> Iterator[Reading]:
    files = [InputFile(file.name, partial(landing.open_landed, file.checksum)) for file in fetched.files]
    yield from (Remark(name, None, "Skipped: an `exclude` pattern names it.") for name in fetched.skipped)
    expected = list(Presence(recipe.spec).headers)
    yield from read(files, recipe.read, expected=expected, separate=fetched.separate, exclude=recipe.exclude)


def mapper_settings(recipe: Recipe) -> Settings:
    return Settings(
        recipe.kinds, {CONCEPT: LONGEST_TERM, ID: LONGEST_ID}, recipe.read.date_order, recipe.read.decimal
    )


def notes_on(batch: Batch, mapped: Mapped) -> list[NoteRow]:
    found = [(record, Kind.RECORD, "", "", reason) for record, reason in mapped.rejected.items()]
    found += [(loss.record, Kind.VALUE, loss.field, loss.value, loss.reason) for loss in mapped.losses]
    return [
        NoteRow(kind, batch.files[record], int(batch.rows[record]), field, value, reason)
        for record, kind, field, value, reason in sorted(found, key=lambda each: each[0])
    ]


class _Staging:
    def __init__(self, attempt: Attempt, recipe: Recipe, fetched: Fetched) -> None:
        self.attempt, self.recipe, self.fetched = attempt, recipe, fetched
        self.known = KnownRecords(attempt.run.previous, recipe, by_file=fetched.separate)
        self.presence = Presence(recipe.spec)
        self.writer = Writer(attempt, recipe.spec)
        self.counts = dict.fromkeys(("records", "rejected", "left_out", "dropped"), 0)
        self.without_id: Counter[str] = Counter()
        self.unread: list[str] = []
        self.notes: list[NoteRow] = []

    def run(self) -> None:
        self.attempt.report("Reading")
        for reading in readings(self.recipe, self.fetched):
            self._take(reading)
        run = self.attempt.run
        assert run.version is not None
        document = Document(run.version.definition, f"Source {run.source.name}")
        document.refuse(self.presence.errors())
        self.notes += (
            NoteRow(Kind.WARNING, "", None, "", "", str(document.located(problem)))
            for problem in self.presence.warnings()
        )
        self._flush()
        self._count_nodes(self._withdraw())
        self._save_tallies()

    def _take(self, reading: Reading) -> None:
        match reading:
            case Batch():
                self._map(reading)
                self._flush()
            case BadRecord(file, row, reason):
                self.counts["records"] += 1
                self.counts["rejected"] += 1
                self.notes.append(NoteRow(Kind.RECORD, file, row, "", "", reason))
            case BrokenFile(file, reason):
                self.unread.append(file)
                self.notes.append(
                    NoteRow(Kind.FILE, file, None, "", "", f"{reason} Its earlier records stay.")
                )
            case Remark(file, row, reason):
                self.notes.append(NoteRow(Kind.WARNING, file, row, "", "", reason))

    def _map(self, batch: Batch) -> None:
        columns = BatchColumns(batch)
        self.presence.look(columns)
        self.counts["records"] += len(batch.records)
        digests = self.known.digests(batch)
        known, flawed = self.known.meet(digests)
        due = np.flatnonzero(~known | flawed)
        if not len(due):
            return
        if len(due) < len(known):
            batch = Batch(
                batch.records.take(due), [batch.files[each] for each in due.tolist()], batch.rows[due]
            )
            columns = BatchColumns(batch)
        mapped = map_batch(self.recipe.spec, mapper_settings(self.recipe), columns)
        self.writer.write(batch, digests[due], mapped, ~known[due])
        self.notes += notes_on(batch, mapped)
        self.without_id += mapped.without_id
        self.counts["rejected"] += len(mapped.rejected)
        self.counts["left_out"] += int((~mapped.fruitful()).sum()) - len(mapped.rejected)
        self.counts["dropped"] += len(mapped.losses)

    def _flush(self) -> None:
        save_notes(self.attempt, self.notes)
        self.notes = []
        self.attempt.save(without_id=dict(self.without_id), records_added=self.writer.records, **self.counts)

    def _withdraw(self) -> set[str]:
        """Mark the records that the source no longer has. Gives the nodes that they spoke of."""
        gone = self.known.gone(self.unread)
        nodes = set()
        for ids in bulk.batched(gone):
            held: set[tuple[int, int]] = set()
            statements = Statement.objects.filter(record__in=ids)
            for record, node, facts in statements.values_list("record", "node", "facts"):
                nodes.add(node)
                held.update(
                    (record, fact.value) for fact in parse_facts(facts) if isinstance(fact.value, int)
                )
            self.writer.uses.subtract(term for _, term in held)
            with self.attempt.writing():
                Record.objects.filter(id__in=ids).update(withdrawn=self.attempt.run)
        self.attempt.save(records_withdrawn=len(gone))
        return nodes

    def _count_nodes(self, old: set[str]) -> None:
        run, new = self.attempt.run, self.writer.nodes
        added, withdrawn = new - old, old - new
        if run.previous and (added or withdrawn):
            kept = Statement.objects.after(run).exclude(record__run=run)
            for nodes in bulk.batched(kept.values_list("node", flat=True).iterator(20_000), 20_000):
                added.difference_update(nodes)
                withdrawn.difference_update(nodes)
        total = (run.previous.nodes if run.previous else 0) + len(added) - len(withdrawn)
        self.attempt.save(nodes=total, nodes_added=len(added), nodes_withdrawn=len(withdrawn))

    def _save_tallies(self) -> None:
        first = self.writer.first_records
        rows = (
            (self.attempt.run.pk, term, n, first.get(term))
            for term, n in sorted(self.writer.uses.items())
            if n
        )
        for some in bulk.batched(rows, 50_000):
            with self.attempt.writing():
                bulk.insert(Tally, ("run", "term", "change", "first_record"), some)
