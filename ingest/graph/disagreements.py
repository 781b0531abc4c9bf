"""Rows of one source that describe the same node or edge, but disagree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from ingest.graph.places import file_ranks, locator_of
from ingest.graph.slices import between, wide_ranges
from ingest.models import Note, NoteData, Run
from ingest.store.parts import facts_of
from ingest.store.reading import Store
from mappings.decisions.wording import listing
from mappings.models import Field, Property


def _single_fields() -> QuerySet[Field]:
    return Field.objects.filter(property__many=False).exclude(property__fuse__in=Property.COMBINING)


def single_edge_fields() -> QuerySet[Field]:
    """The single-valued fields of edges, on which rows can disagree. Their names begin with `edge `."""
    return _single_fields().filter(name__startswith="edge ")


class DisagreementFinder:
    """Finds the single-valued properties on which a staged run's rows disagree, and the first such row."""

    def __init__(self, run: Run) -> None:
        self.run, self._store = run, Store.after(run)
        single = _single_fields().filter(mapping=run.source.mapping_id)
        self._fields = {row[0]: row[1:] for row in single.values_list("id", "name", "property__name")}
        self._locator, self._rank = locator_of(run), file_ranks(run)
        self.nodes = 0
        """How many distinct ids `of_nodes` has gone through."""

    def of_nodes(self) -> Iterator[NoteData]:
        db = self._store.db
        for low, high in wide_ranges(self._store):
            stated = f"FROM {self._store.statements} WHERE {between(low, high, 'node')}"
            by_node = f"SELECT min(entry), max(entry), count(*) > 1 {stated} GROUP BY node"
            tallies = db.all(f"SELECT count(*), * FROM ({by_node}) GROUP BY ALL")
            self.nodes += sum(count for count, *_ in tallies)
            # Most facts belong to entries that state each id once, and need not be read.
            repeating = {
                each for _, first, last, twice in tallies if twice for each in range(first, last + 1)
            }
            for (id,), rows in self._unequal(f"({stated} AND {db.among('entry', repeating)})", "node"):
                yield from self._among(id, f"has the id {id}", rows)

    def of_edges(self) -> Iterator[NoteData]:
        mapping, db = self.run.source.mapping, self._store.db
        if not single_edge_fields().filter(mapping=mapping).exists():
            return
        entries = db.table(
            {"entry": "INT", "relation": "TEXT", "undirected": "BOOL"},
            mapping.edge_entries.values_list("id", "relation__name", "relation__undirected"),
        )
        edges = f"""(
            SELECT *, if(undirected, least(start_at, end_at), start_at) AS one,
                if(undirected, greatest(start_at, end_at), end_at) AS other
            FROM {self._store.edges} JOIN {entries} USING (entry)
        )"""
        for (start, end, relation, _), rows in self._unequal(edges, "one, other, relation, key"):
            claim = f"states the edge {relation} from {start} to {end}"
            yield from self._among(f"{start} → {end}", claim, rows)

    def _unequal(self, stated: str, identity: str) -> Iterator[tuple[Any, Iterable[tuple[Any, ...]]]]:
        """Each identity that has two values of some property, with the place and facts of its rows."""
        store, db = self._store, self._store.db
        numbers = {property: number for number, (_, property) in enumerate(self._fields.values())}
        fields = db.table(
            {"field": "INT", "p": "INT"}, ((id, numbers[each[1]]) for id, each in self._fields.items())
        )
        # Hashes keep the groups of a large source in memory. `_among` compares the values themselves.
        stated = f"(SELECT *, hash({identity}) AS hashed FROM {stated})"
        unlike = db.keep(
            f"""SELECT hashed FROM {stated} GROUP BY ALL
            HAVING min(row_id) < max(row_id) AND min(hash(facts)) < max(hash(facts))"""
        )
        facts = f"SELECT hashed, unnest(facts) AS fact FROM {stated} SEMI JOIN {unlike} USING (hashed)"
        value = "hash(fact.value, fact.term)"
        disputed = db.keep(
            f"""SELECT DISTINCT hashed FROM ({facts}) JOIN {fields} ON field = fact.field
            GROUP BY hashed, p HAVING min({value}) < max({value})"""
        )
        if db.value(f"SELECT count(*) FROM {disputed}"):
            found = db.stream(
                f"""SELECT [{identity}], row_id, file, number, facts FROM {stated}
                SEMI JOIN {disputed} USING (hashed) JOIN {store.rows} USING (row_id) ORDER BY 1"""
            )
            for key, rows in groupby(found, itemgetter(0)):
                yield key, (row[1:] for row in rows)

    def _among(self, id: str, claim: str, rows: Iterable[tuple[Any, ...]]) -> Iterator[NoteData]:
        located = [
            (*self._locator.locate(row_id, file, row), facts_of(facts)) for row_id, file, row, facts in rows
        ]
        places: dict[str, dict[str, tuple[str, int, str]]] = defaultdict(dict)
        for file, row, facts in sorted(
            located, key=lambda each: (self._rank[each[0]], *each[:2], str(each[2]))
        ):
            for field, value, _ in facts:
                if field in self._fields:
                    name, property = self._fields[field]
                    places[property].setdefault(str(value), (file, row, name))
        for property, values in places.items():
            (first_file, first_row, _), *others = values.values()
            if other := next((each for each in others if each[:2] != (first_file, first_row)), None):
                first = f"row {first_row}" if first_file == other[0] else f"{first_file}, row {first_row}"
                reason = f"It {claim} like {first}, but they disagree on {property}: {listing(list(values))}."
                yield NoteData(Note.Kind.WARNING, *other, id, reason)
