"""The end of staging: the parts that a run leaves, and how they differ from the published ones."""

from collections import Counter

from ingest.models import Note, NoteData, TermCountChange
from ingest.runs.attempts import Attempt
from ingest.runs.fill import count_fill, fill_of
from ingest.runs.notes import save_notes
from ingest.store.compaction import compact, withdraw
from ingest.store.counts import Counts, Tally
from ingest.store.parts import StoredPart, names_in
from ingest.store.reading import Store
from kgportal.columnar import files
from kgportal.db import bulk
from mappings.models import Link, Term
from vocabularies.models import Concept

MANY_TERMS = 5000


class Difference:
    """If the published parts are damaged, the run starts from nothing, and so rebuilds them."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.run = attempt, attempt.run
        kept = Store.kept(self.run.previous)
        self.rebuilds = kept is None
        self.earlier = kept or Store()
        self.added = self.gone = Store(db=self.earlier.db)

    def count(self, counts: Counts, gone: list[int]) -> None:
        """See what it does to terms and fields to add rows with these counts, and to withdraw some."""
        run, self.gone = self.run, self.earlier.only(gone)
        lost = Counts.of(self.gone)
        self._count_terms(counts.terms, lost.terms)
        before = fill_of(run.previous) if run.previous and not self.rebuilds else Counter()
        fill = before + count_fill(run, counts) - count_fill(run, lost)
        self.attempt.save(fill=dict(fill), records_withdrawn=len(gone))

    def stage(self, added: list[StoredPart]) -> None:
        """After `count`: list the parts that the run leaves, with these new ones."""
        run, self.added = self.run, Store(added, self.earlier.db)
        loose = [*withdraw(run, self.earlier, self.gone), *added]
        parts = compact(run, loose)
        self.attempt.save(parts=parts)
        if self.rebuilds:
            self._note_rebuilding()
        for name in names_in(loose) - names_in(parts) - names_in(self.earlier.parts):
            files.delete(name)

    def count_nodes(self, nodes: int) -> None:
        """Find how many came and went, given how many the run states."""
        before, after = self.run.previous.nodes if self.run.previous else 0, Store.after(self.run)

        def count(ids: str) -> int:
            return self.earlier.db.value(f"SELECT count(DISTINCT node) FROM {ids}")

        if not self.earlier.parts:
            added, withdrawn = max(nodes - before, 0), max(before - nodes, 0)
        else:
            new = (
                f"(FROM {after.statements} WHERE row_id >= {self.added.parts[0].first})"
                if self.added.parts
                else ""
            )
            added = count(f"{new} ANTI JOIN {self.earlier.statements} USING (node)") if new else 0
            withdrawn = count(f"{self.gone.statements} ANTI JOIN {after.statements} USING (node)")
        self.attempt.save(nodes=before + added - withdrawn, nodes_added=added, nodes_withdrawn=withdrawn)

    def _note_rebuilding(self) -> None:
        """The lost rows cannot be compared with the new ones, which are taken to replace them."""
        lost = sum(part.standing for part in Store.after(self.run.previous).parts)
        self.attempt.save(records_withdrawn=lost, records_changed=min(lost, self.run.records_added))
        reason = f"A part of run {self.run.previous_id} was missing or damaged, so all rows were stored anew."
        save_notes(self.attempt, [NoteData(Note.Kind.WARNING, "", None, "", "", reason)])

    def _count_terms(self, gained: Tally, lost: Tally) -> None:
        if self.rebuilds:
            published = Term.objects.used().filter(field__mapping=self.run.dataset.mapping_id)
            lost = Tally.from_pairs(list(published.order_by("id").values_list("id", "uses")))
        # A term whose count stays may have moved to other rows, which bears on its concept's count.
        rows = [(self.run.pk, *change) for change in gained.plus(lost, -1).pairs()]
        for some in bulk.batched(rows, 50_000):
            with self.attempt.writing():
                bulk.insert(TermCountChange, ("run", "term", "change"), some)
        if len(rows) >= MANY_TERMS:
            bulk.analyse(Term, TermCountChange, Link, Concept)
