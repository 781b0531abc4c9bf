"""The whole graph as a stream, in a stable order. Read it inside `snapshot()`.

DuckDB reads it a slice at a time from the index or, while that is behind, fuses it. Memory grows with the
terms, the overrides, the merged ids and the ends that edges name by `match`, but not with the number of nodes
or edges.
"""

import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Self

from ingest.graph import segments
from ingest.graph.concepts import ConceptLinks
from ingest.graph.corrections import Corrections
from ingest.graph.fused_edges import FusedEdge
from ingest.graph.fusion import Fusion, Merges, Node, values_by_owner
from ingest.graph.merges import all_merges, stored_merges
from ingest.graph.overrides import properties_taking
from ingest.graph.slices import EdgeSlice, NodeSlice, between, bounds_of
from ingest.graph.stamps import has_present_stamp
from ingest.graph.stored import StoredGraph
from ingest.graph.whole_edges import EdgeFuser
from mappings.models import Link

_TYPED = {"type": "TEXT", "rival_types": "TEXT[]", "entries": "INT[]"}


def current_merges(fusion: Fusion) -> Merges:
    return stored_merges() if has_present_stamp() else all_merges(fusion)


def _read_records(stored: StoredGraph, low: str, high: str, count: int) -> str:
    """Like `Graph._typed`, with each record's `key` in the stored graph."""
    return f"""SELECT {count} + row_number() OVER (ORDER BY id) AS n, id, {", ".join(_TYPED)}, n AS key
        FROM {stored.records_reaching(low, high)} WHERE {between(low, high)} AND NOT hidden"""


class Graph:
    """The whole fused graph: as Python's objects, or as slices that `db` can query."""

    def __init__(self) -> None:
        self.fusion = Fusion()
        self.store, self.db = self.fusion.store, self.fusion.store.db
        self._with_hidden = False
        self.ids: set[str] | None = None
        """Those that it is limited to."""

    @cached_property
    def stored(self) -> StoredGraph | None:
        """What it reads in place of fusing, while the index is current."""
        return StoredGraph.if_current(self.db)

    @classmethod
    def unstored(cls) -> Self:
        """The graph to store: always fused from the statements, and with the hidden nodes too."""
        graph = cls()
        graph.stored, graph._with_hidden = None, True
        return graph

    @classmethod
    def around(cls, ids: Collection[str]) -> Self:
        """Only the nodes that these ids are part of, the hidden ones too, by the stored merges."""
        graph = cls.unstored()
        touched = graph.fusion.overrides.picking_from(set(ids)).union(ids)
        graph.merges = stored_merges(touched)
        graph.ids = touched.union(graph.merges.leads, graph.merges.others)
        return graph

    @cached_property
    def merges(self) -> Merges:
        return current_merges(self.fusion)

    @cached_property
    def corrections(self) -> Corrections:
        return Corrections(self.fusion.overrides, self.fusion.schema, self.merges, self.ids)

    @cached_property
    def links(self) -> ConceptLinks:
        added = {uri for _, uri in self._added}
        return ConceptLinks(self.fusion, [Link.objects.filter(term__uses__gt=0)], added)

    @cached_property
    def _added(self) -> set[tuple[str, str]]:
        return {(property, uri) for _, property, uri, added in self.corrections.concept_rows if added}

    def nodes(self) -> Iterator[Node]:
        others = self.merges.others
        for some in self.node_slices():
            values = values_by_owner(self.db.all(f"FROM {some.values} ORDER BY property"))
            for n, terms in self.db.all(f"SELECT n, list(term) FROM {some.terms} GROUP BY n"):
                values[n].terms.update(terms)
            for n, id, type, rivals, entries in self.db.all(f"FROM {some.nodes} ORDER BY n"):
                node = Node(id, type, values[n], others.get(id, ()), tuple(entries), tuple(rivals))
                yield node.marked(self.corrections)

    def concepts_of(self, node: Node) -> list[tuple[str, str]]:
        """The property and URI of each concept that a node links to."""
        return self.links.of(node)

    def edges(self) -> Iterator[FusedEdge]:
        """By start, end, relation and key."""
        relations = self.fusion.schema.relations
        for some in self.edge_slices():
            values = values_by_owner(self.db.all(f"FROM {some.values} ORDER BY property"))
            rows = self.db.all(f"SELECT n, start_id, end_id, relation, key FROM {some.edges} ORDER BY n")
            for n, start, end, relation, key in rows:
                yield FusedEdge(start, end, relations[relation], values[n], key)

    @property
    def node_table(self) -> str:
        """All records, as in `NodeSlice.nodes`."""
        return f"(SELECT n, id, type, rival_types, entries FROM {self._numbered[0]})"

    def types(self) -> list[str]:
        """Those that its records have, in the order of the first of each."""
        return self.db.column(f"SELECT type FROM {self._types_reaching('', '')} GROUP BY 1 ORDER BY min(id)")

    def types_of(self, ids: Collection[str]) -> dict[str, str]:
        """Of the records that have these as their own ids."""
        return dict(self.db.all(f"FROM {self._types_reaching('', '')} WHERE {self.db.among('id', ids)}"))

    def _types_reaching(self, low: str, high: str) -> str:
        """A relation with the `id` and `type` of the records in a range of ids, and perhaps of others."""
        shown = (
            f"{self.stored.records_reaching(low, high)} WHERE NOT hidden" if self.stored else self.node_table
        )
        return f"(SELECT id, type FROM {shown})"

    def node_slices(self) -> Iterator[NodeSlice]:
        if self.stored:
            yield from self._read_slices(self.stored)
            return
        for low, high, first, last in self._numbered[1]:
            nodes = f"(FROM {self.node_table} WHERE n BETWEEN {first} AND {last})"
            some, own = self._fuse(nodes, self._stated(low, high))
            yield some
            self.db.drop(own)

    def slices_between(self, low: str, high: str) -> Iterator[NodeSlice]:
        """The records from one of the `bounds` up to the next, if there are any, numbered from 1."""
        nodes = self.db.keep(self._typed(low, high, 0))
        if self.db.value(f"SELECT count(*) FROM {nodes}"):
            some, own = self._fuse(nodes, self._stated(low, high))
            yield some
            self.db.drop(own)
        self.db.drop(nodes)

    def _read_slices(self, stored: StoredGraph) -> Iterator[NodeSlice]:
        """Without `node_table`, which for a large graph would not fit in memory."""
        count = 0
        for low, high in self._id_ranges():
            keys = self.db.keep(_read_records(stored, low, high, count))
            if size := self.db.value(f"SELECT count(*) FROM {keys}"):
                yield self._read(stored, keys)
            count += size
            self.db.drop(keys)

    def _read(self, stored: StoredGraph, keys: str) -> NodeSlice:
        ranges = self.db.table({"low": "BIGINT", "high": "BIGINT"}, (each[:2] for each in stored.segments))
        lows = self.db.column(f"SELECT DISTINCT low FROM {keys} JOIN {ranges} ON key BETWEEN low AND high")
        holding = [each for each in stored.segments if each.first in lows]
        values, terms = (
            f"""(SELECT keys.n, held.* EXCLUDE (n)
            FROM {segments.relation(holding, table)} held JOIN {keys} keys ON held.n = key)"""
            for table in ("values", "terms")
        )
        return NodeSlice(f"(SELECT * EXCLUDE (key) FROM {keys})", values, terms)

    def _fuse(self, nodes: str, stated: str) -> tuple[NodeSlice, str]:
        """A slice, and the table to drop after it."""
        own = self.db.keep(f"SELECT n, row_id, seq, facts FROM {stated} JOIN {nodes} USING (id)")
        values = self.fusion.votes.on(own)
        terms = f"FROM (SELECT n, unnest(facts).term AS term FROM {own}) WHERE term > 0"
        values, terms = self.corrections.values(values, nodes), self.corrections.terms(terms, nodes)
        return NodeSlice(nodes, f"({values})", f"({terms})"), own

    @cached_property
    def targets(self) -> list[tuple[str, str]]:
        """In order, each property and concept's URI that a record may link to."""
        return self._linked[0]

    @cached_property
    def _linked(self) -> tuple[list[tuple[str, str]], str]:
        """`targets`, and a relation of `term` and `target` for each link in use."""
        links = Link.objects.filter(term__uses__gt=0).values_list("property__name", "concept__uri", "term")
        rows = [(sys.intern(property), uri, term) for property, uri, term in links.iterator(20_000)]
        present = ConceptLinks(self.fusion, (), {uri for _, uri in self._added}).present
        rows += ((property, uri, 0) for property, uri in self._added if uri in present)
        rows.sort(reverse=True)
        targets: list[tuple[str, str]] = []

        def numbered() -> Iterator[tuple[int, int]]:
            while rows:
                property, uri, term = rows.pop()
                if not targets or targets[-1] != (property, uri):
                    targets.append((property, uri))
                yield term, len(targets) - 1

        return targets, self.db.long_table({"term": "BIGINT", "target": "INT"}, numbered())

    def links_in(self, some: NodeSlice, *, distinct: bool = True) -> str:
        """`concepts_of` for a slice: a relation of `n` and `target`, which is a place in `targets`."""
        links = self.links_of(some.terms, distinct=distinct)
        if not self.corrections.concept_rows:
            return f"({links})"
        own = f"SELECT n, target FROM {self._corrected_links} JOIN {some.nodes} USING (id)"
        return f"({links} EXCEPT {own} WHERE NOT added UNION {own} WHERE added)"

    def links_of(self, terms: str, *, distinct: bool = True) -> str:
        """The query for `n` and `target` from a relation of `n` and `term`, without curators' corrections."""
        return f"SELECT {'DISTINCT' * distinct} n, target FROM {terms} JOIN {self._linked[1]} USING (term)"

    @cached_property
    def _corrected_links(self) -> str:
        """A table of `id`, `target` and `added`."""
        uris = {row[2] for row in self.corrections.concept_rows}
        targets = self.db.table(
            {"target": "INT", "under": "TEXT", "uri": "TEXT"},
            ((place, *each) for place, each in enumerate(self.targets) if each[1] in uris),
        )
        taking = self.db.table({"property": "TEXT", "uri": "TEXT"}, properties_taking(uris))
        # As `NodeOverrides.reaches` has it.
        return self.db.keep(
            f"""SELECT id, target, added FROM {self.corrections.concepts} JOIN {targets} USING (uri)
            LEFT JOIN (SELECT *, true AS takes FROM {taking}) USING (property, uri)
            WHERE under = property OR (NOT added AND takes IS NULL)"""
        )

    def edge_slices(self, entries: Collection[int] | None = None) -> Iterator[EdgeSlice]:
        """The fused edges; or what they would be if only these mapping entries stated any."""
        if entries is None and self.stored and self.stored.has_current_edges:
            for each in self.stored.edge_segments:
                edges, values = (segments.relation([each], table) for table in ("edges", "edge_values"))
                yield EdgeSlice(edges, values, "edge_values" in each.files)
        elif self.store.size("edges"):
            yield from self._edge_fuser.slices(entries)

    @cached_property
    def _edge_fuser(self) -> EdgeFuser:
        """One for all passes over the edges, which then find the ends only once."""
        return EdgeFuser(self.fusion, self.merges, self.leads, self._types_reaching, self.bounds)

    @cached_property
    def end_concepts(self) -> set[str]:
        """The URIs of the concepts at which edges end."""
        relations = [name for name, each in self.fusion.schema.relations.items() if each.to_concept]
        uris: set[str] = set()
        for some in self.edge_slices() if relations else ():
            ending = self.db.among("relation", relations)
            uris.update(self.db.column(f"SELECT DISTINCT end_id FROM {some.edges} WHERE {ending}"))
        return uris

    @cached_property
    def leads(self) -> str:
        """A relation of each merged id, `node`, and its `lead`."""
        return self.db.table({"node": "TEXT", "lead": "TEXT"}, self.merges.leads.items())

    @cached_property
    def bounds(self) -> list[str]:
        """The ids at which slices begin, but for the first."""
        return bounds_of(self.store) if self.ids is None else []

    def _stated(self, low: str, high: str) -> str:
        """The statements about its records in a range of ids, each under its record's `id`."""
        own = f"SELECT node AS id, entry, row_id, seq, facts FROM {self._statements(low, high)}"
        if self.merges.leads:
            own += f" ANTI JOIN {self.leads} USING (node) UNION ALL FROM {self._moved}"
        return f"(FROM ({own}) WHERE {between(low, high)} AND NOT {self._hidden})"

    def _statements(self, low: str, high: str) -> str:
        return self.store.reaching("statements", low, high).statements if self.ids is None else self._around

    @cached_property
    def _around(self) -> str:
        """The statements about `ids`."""
        assert self.ids is not None
        # Two look-ups, since a record's other ids tend to lie elsewhere in the order.
        sets = filter(None, [self.ids - self.merges.leads.keys(), self.merges.leads])
        found = " UNION ALL ".join(f"FROM {self.store.look_up('statements', each)}" for each in sets)
        return self.db.keep(found or f"FROM {self.store.statements} WHERE false")

    @cached_property
    def _moved(self) -> str:
        """The statements about merged ids, under their leads."""
        merged = f"{self._statements('', '')} JOIN {self.leads} USING (node)"
        return self.db.keep(f"SELECT lead AS id, entry, row_id, seq, facts FROM {merged} ORDER BY 1")

    @cached_property
    def _hidden(self) -> str:
        """The condition that `id` is left out."""
        return self.db.among("id", () if self._with_hidden else self.corrections.hidden)

    @cached_property
    def _numbered(self) -> tuple[str, list[tuple[str, str, int, int]]]:
        """The table of all records, and each slice's bounds, with its first and last number."""
        db, table, slices, count = self.db, "", [], 0
        for ends in self._id_ranges():
            rows = _read_records(self.stored, *ends, count) if self.stored else self._typed(*ends, count)
            table = table or db.keep(f"FROM ({rows}) LIMIT 0")
            if added := db.value(f"INSERT INTO {table} {rows}"):
                slices.append((*ends, count + 1, count := count + added))
        return table, slices

    def _id_ranges(self) -> Iterator[tuple[str, str]]:
        return pairwise(["", *self.bounds, ""])

    def _typed(self, low: str, high: str, count: int) -> str:
        """The query for `NodeSlice.nodes` in a range of ids, with the numbers after `count`."""
        db, stated = self.db, self._stated(low, high)
        # How often each entry states a node decides its type. Few tallies differ, so Python ranks them.
        db.run(
            f"""CREATE OR REPLACE TEMP TABLE tallies AS
            SELECT id, CASE WHEN count(*) = 1 THEN min(entry) || ':1'
                ELSE string_agg(entry || ':' || times, ' ') END AS tally
            FROM (SELECT id, entry, count(*) AS times FROM {stated} GROUP BY ALL) GROUP BY id"""
        )
        rows = []
        for tally in db.column("SELECT DISTINCT tally FROM tallies"):
            counts = {int(entry): int(times) for entry, times in (each.split(":") for each in tally.split())}
            type, *rivals = self.fusion.types(counts)
            rows.append((tally, type, rivals, sorted(counts)))
        types = db.table({"tally": "TEXT"} | _TYPED, rows)
        typed = self.corrections.retyped(
            f"SELECT id, {', '.join(_TYPED)} FROM tallies JOIN {types} USING (tally)"
        )
        return f"SELECT {count} + row_number() OVER (ORDER BY id) AS n, * FROM ({typed})"
