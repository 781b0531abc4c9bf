"""The whole graph as a stream, in a stable order. Read it inside `snapshot()`.

DuckDB reads it a slice at a time from the index or, while that is behind, fuses it. Memory grows with the
terms, the overrides, the merged ids and the ends that edges name by `match`, but not with the number of nodes
or edges.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise, starmap
from operator import attrgetter
from typing import NamedTuple, Self

from ingest.graph import segments
from ingest.graph.concepts import ConceptLinks
from ingest.graph.corrections import Corrections
from ingest.graph.edge_ends import (
    CONCEPT,
    ID,
    MATCH,
    EndFinder,
    end_links,
    ends_in,
    ends_named,
    fits,
    with_decided_ids,
)
from ingest.graph.fusion import Fusion, Merges, Node, Values, values_by_owner
from ingest.graph.merges import all_merges, stored_merges
from ingest.graph.overrides import properties_taking
from ingest.graph.stamps import has_present_stamp
from ingest.graph.stored import StoredGraph
from ingest.graph.votes import VALUES
from ingest.models import EdgeOverride
from ingest.store.parts import Fact
from kgportal.columnar.engine import literal
from mappings.models import Field, Link, NodeEntry, Relation

SLICE = 250_000
"""About so many statements, or edges, are fused at once."""
SLICE_BYTES = 16 << 20
"""Fewer are, where long texts make them take more than this in their files."""

_TYPED = {"type": "TEXT", "rival_types": "TEXT[]", "entries": "INT[]"}

EdgeRow = tuple[str, str, str, str, tuple[Fact, ...]]
"""Start, end, relation, key and facts."""


class NodeSlice(NamedTuple):
    """Some consecutive records, as relations that last until the next slice. `n` numbers them by id."""

    nodes: str
    """`n`, `id`, `type`, `rival_types` and `entries`."""
    values: str
    """`votes.VALUES`: a row for each property of each."""
    terms: str
    """`n` and `term`, perhaps repeated."""


class EdgeSlice(NamedTuple):
    edges: str
    """`n`, `start_id`, `end_id`, `relation`, `key`, `start_type` and `end_type`.

    An edge that ends at a concept has its URI as `end_id`, and no `end_type` unless a record has that id.
    """
    values: str


class FusedEdge(NamedTuple):
    start: str
    end: str
    relation: Relation
    values: Values
    key: str = ""


Identity = tuple[str, str, str, str]
"""An edge's start, end, relation and key."""
Rulings = dict[Identity, list[EdgeOverride]]
Picks = dict[Identity, dict[str, EdgeOverride]]
"""By edge and property."""


def rulings_of(fusion: Fusion, overrides: Iterable[EdgeOverride], merges: Merges) -> Rulings:
    """Edge overrides by their merged ends, those of the lowest ids first."""
    rulings: Rulings = {}
    for override in sorted(overrides, key=attrgetter("start", "end")):
        if relation := fusion.schema.relations.get(override.relation):
            start = merges.lead(override.start)
            end = override.end if relation.to_concept else merges.lead(override.end)
            if relation.undirected and end < start:
                start, end = end, start
            rulings.setdefault((start, end, relation.name, override.key), []).append(override)
    return rulings


def picks_of(rulings: Rulings) -> Picks:
    """If merging makes two clash, the lowest ids' wins."""
    picks = {
        edge: {each.property: each for each in own[::-1] if each.property} for edge, own in rulings.items()
    }
    return {edge: own for edge, own in picks.items() if own}


def removals_in(rulings: Rulings) -> dict[Identity, EdgeOverride]:
    """The edges that curators removed. That outweighs an addition with which merging makes it clash."""
    return {edge: each for edge, own in rulings.items() for each in own if each.removes}


def fuse_edges(fusion: Fusion, rows: Iterable[EdgeRow], picks: Picks) -> list[FusedEdge]:
    """A few edges, by start, end, relation and key."""
    stated = defaultdict(list)
    for row in rows:
        # The term at which an edge ends is none of its values.
        stated[row[:4]].append([fact for fact in row[4] if isinstance(fact.value, str)])
    edges = sorted(stated)
    picked = [
        (n, name, each.value) for n, edge in enumerate(edges) for name, each in picks.get(edge, {}).items()
    ]
    fused = zip(edges, fusion.values([stated[edge] for edge in edges], picked), strict=True)
    relations = fusion.schema.relations
    return [FusedEdge(start, end, relations[name], values, key) for (start, end, name, key), values in fused]


def current_merges(fusion: Fusion) -> Merges:
    return stored_merges() if has_present_stamp() else all_merges(fusion)


def _weights() -> dict[int, float]:
    """What a statement of each entry counts for in a slice: from a half to two, by its number of fields."""
    names = Field.objects.filter(active=True).values_list("mapping", "name")
    fields = Counter((mapping, name.partition(".")[0]) for mapping, name in names)
    entries = NodeEntry.objects.values_list("id", "mapping", "name")
    return {id: min(max(0.4 * fields[mapping, name], 0.5), 2) for id, mapping, name in entries}


def _between(low: str, high: str, column: str = "id") -> str:
    return f"{column} >= {literal(low)}" + (f" AND {column} < {literal(high)}" if high else "")


def _read_records(stored: StoredGraph, within: str, count: int) -> str:
    """Like `Graph._typed`, with each record's `key` in the stored graph."""
    return f"""SELECT {count} + row_number() OVER (ORDER BY id) AS n, id, {", ".join(_TYPED)}, n AS key
        FROM {stored.records} WHERE {within} AND NOT hidden"""


def _name(kind: str, text: str) -> str:
    """As one key, or DuckDB would first join every record to every mapping entry by the kind alone."""
    return f"if({kind} = '', {text}, {kind} || chr(0) || {text})"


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

    def types_of(self, ids: Collection[str]) -> dict[str, str]:
        """Of the records that have these as their own ids."""
        records = f"(FROM {self.stored.records} WHERE NOT hidden)" if self.stored else self.node_table
        return dict(self.db.all(f"SELECT id, type FROM {records} WHERE {self.db.among('id', ids)}"))

    def node_slices(self) -> Iterator[NodeSlice]:
        if self.stored:
            yield from self._read_slices(self.stored)
            return
        for within, first, last in self._numbered[1]:
            nodes = f"(FROM {self.node_table} WHERE n BETWEEN {first} AND {last})"
            some, own = self._fuse(nodes, self._stated(within))
            yield some
            self.db.drop(own)

    def slices_between(self, low: str, high: str) -> Iterator[NodeSlice]:
        """The records from one of the `bounds` up to the next, if there are any, numbered from 1."""
        within = _between(low, high)
        nodes = self.db.keep(self._typed(within, 0))
        if self.db.value(f"SELECT count(*) FROM {nodes}"):
            some, own = self._fuse(nodes, self._stated(within))
            yield some
            self.db.drop(own)
        self.db.drop(nodes)

    def _read_slices(self, stored: StoredGraph) -> Iterator[NodeSlice]:
        """Without `node_table`, which for a large graph would not fit in memory."""
        count = 0
        for within in self._id_ranges():
            keys = self.db.keep(_read_records(stored, within, count))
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
        rows = self.db.stream(f"SELECT DISTINCT property, uri FROM {self._linked} ORDER BY ALL")
        return [(sys.intern(property), uri) for property, uri in rows]

    @cached_property
    def _linked(self) -> str:
        """`term`, `property` and `uri` for each link in use, and with no term for what curators added."""
        links = Link.objects.filter(term__uses__gt=0).values_list("term", "property__name", "concept__uri")
        present = ConceptLinks(self.fusion, (), {uri for _, uri in self._added}).present
        added = ((None, property, uri) for property, uri in self._added if uri in present)
        columns = {"term": "BIGINT", "property": "TEXT", "uri": "TEXT"}
        return self.db.long_table(columns, chain(links.iterator(20_000), added))

    def links_in(self, some: NodeSlice, *, distinct: bool = True) -> str:
        """`concepts_of` for a slice: a relation of `n` and `target`, which is a place in `targets`."""
        links = self.links_of(some.terms, distinct=distinct)
        if not self.corrections.concept_rows:
            return f"({links})"
        own = f"SELECT n, target FROM {self._corrected_links} JOIN {some.nodes} USING (id)"
        return f"({links} EXCEPT {own} WHERE NOT added UNION {own} WHERE added)"

    def links_of(self, terms: str, *, distinct: bool = True) -> str:
        """The query for `n` and `target` from a relation of `n` and `term`, without curators' corrections."""
        return f"SELECT {'DISTINCT' * distinct} n, target FROM {terms} JOIN {self._term_links} USING (term)"

    @cached_property
    def _term_links(self) -> str:
        place = "(dense_rank() OVER (ORDER BY property, uri) - 1)::INT"
        return self.db.keep(f"SELECT term, {place} AS target FROM {self._linked}")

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
                yield EdgeSlice(segments.relation([each], "edges"), segments.relation([each], "edge_values"))
            return
        if not self.store.size("edges"):
            return
        db, count, most = self.db, 0, self._per_slice("edges")
        rulings = rulings_of(self.fusion, self.fusion.edge_overrides, self.merges)
        columns = dict.fromkeys(("start_id", "end_id", "relation", "key"), "TEXT")
        identity = f"USING ({', '.join(columns)})"
        removed = f"ANTI JOIN {db.table(columns, gone)} {identity}" if (gone := removals_in(rulings)) else ""
        rows = [
            (*edge, name, each.value) for edge, own in picks_of(rulings).items() for name, each in own.items()
        ]
        chosen = db.table(columns | {"property": "TEXT", "pick": "TEXT"}, rows)
        wanted = "true" if entries is None else db.among("entry", entries)
        for some in self._resolved_in_ranges():
            stated = db.keep(
                f"""SELECT {count} + dense_rank() OVER edge AS n, * EXCLUDE (start_n, end_n, entry),
                    rank() OVER edge = row_number() OVER edge AS is_first
                FROM {some} {removed} WHERE {wanted}
                WINDOW edge AS (ORDER BY start_n, end_id, relation, key)"""
            )
            last = db.value(f"SELECT coalesce(max(n), {count}) FROM {stated}")
            has_values = db.value(f"SELECT bool_or(len(facts) > 0) FROM {stated}")
            for first in range(count + 1, last + 1, most):
                own = f"(FROM {stated} WHERE n BETWEEN {first} AND {first + most - 1})"
                edges = f"(SELECT n, {', '.join(columns)}, start_type, end_type FROM {own} WHERE is_first)"
                picks = f"(SELECT n, property, pick FROM {chosen} JOIN {edges} {identity})" if rows else ""
                values = f"({self.fusion.votes.on(own, picks)})" if has_values else db.table(VALUES, ())
                yield EdgeSlice(edges, values)
            count = last
            db.drop(stated)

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

    def _per_slice(self, table: str) -> int:
        stored = sum(part.files[table].size for part in self.store.parts if table in part.files)
        return min(SLICE, SLICE_BYTES * self.store.size(table) // (stored or 1)) or 1

    @cached_property
    def bounds(self) -> list[str]:
        """The ids at which slices begin, but for the first."""
        statements, most = self.store.statements, self._per_slice("statements")
        if self.ids is not None or self.store.size("statements") <= most // 2:
            return []
        step, weights = most // 100 or 1, _weights()
        sample = self.db.all(
            f"SELECT node, entry FROM {statements} WHERE hash(row_id, seq) % {step} = 0 ORDER BY ALL"
        )
        bounds, held = [], 0.0
        for node, entry in sample:
            if held >= most:
                bounds.append(node)
                held = 0
            held += step * weights.get(entry, 1)
        return list(dict.fromkeys(bounds))

    @cached_property
    def _statements(self) -> str:
        """The statements about its records, each under its record's `id`."""
        db, statements = self.db, self.store.statements
        if self.ids is not None:
            # Two look-ups, since a record's other ids tend to lie elsewhere in the order.
            sets = filter(None, [self.ids - self.merges.leads.keys(), self.merges.leads])
            found = " UNION ALL ".join(f"FROM {self.store.look_up('statements', each)}" for each in sets)
            statements = db.keep(found or f"FROM {statements} WHERE false")
        own = f"SELECT node AS id, entry, row_id, seq, facts FROM {statements}"
        if self.merges.leads:
            columns = "lead AS id, entry, row_id, seq, facts"
            moved = db.keep(f"SELECT {columns} FROM {statements} JOIN {self.leads} USING (node) ORDER BY 1")
            own += f" ANTI JOIN {self.leads} USING (node) UNION ALL FROM {moved}"
        hidden = () if self._with_hidden else self.corrections.hidden
        return f"(FROM ({own}) WHERE NOT {db.among('id', hidden)})"

    def _stated(self, within: str) -> str:
        return f"(FROM {self._statements} WHERE {within})"

    @cached_property
    def _numbered(self) -> tuple[str, list[tuple[str, int, int]]]:
        """The table of all records, and each slice's range of ids, with its first and last number."""
        db, table, slices, count = self.db, "", [], 0
        for within in self._id_ranges():
            rows = _read_records(self.stored, within, count) if self.stored else self._typed(within, count)
            table = table or db.keep(f"FROM ({rows}) LIMIT 0")
            if added := db.value(f"INSERT INTO {table} {rows}"):
                slices.append((within, count + 1, count := count + added))
        return table, slices

    def _id_ranges(self) -> Iterator[str]:
        return starmap(_between, pairwise(["", *self.bounds, ""]))

    def _typed(self, within: str, count: int) -> str:
        """The query for `NodeSlice.nodes` in a range of ids, with the numbers after `count`."""
        db = self.db
        # How often each entry states a node decides its type. Few tallies differ, so Python ranks them.
        db.run(
            f"""CREATE OR REPLACE TEMP TABLE tallies AS
            SELECT id, CASE WHEN count(*) = 1 THEN min(entry) || ':1'
                ELSE string_agg(entry || ':' || times, ' ') END AS tally
            FROM (SELECT id, entry, count(*) AS times FROM {self._stated(within)} GROUP BY ALL) GROUP BY id"""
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

    def _resolved_in_ranges(self) -> Iterator[str]:
        """`_resolved`, by the `bounds` of the edges' starts, so that no join or sort outgrows the memory."""
        db, entries = self.db, self.fusion.edge_entries
        edges = with_decided_ids(self.store, entries)
        if not self.bounds:
            yield self._resolved(edges, self._names, self._names)
            return
        # The files are sorted by the stated start, which for these edges need not be the fused one.
        unsorted = [id for id, each in entries.items() if each.relation.undirected or each.start_by == MATCH]
        apart = f"({db.among('entry', unsorted)} OR {db.among('start_at', self.merges.leads)})"

        def named(stated: str, side: str) -> str:
            """With the range spelled out, DuckDB skips most of the records."""
            low, high = db.all(f"SELECT min({side}_at), max({side}_at) FROM {stated}")[0]
            within = "false" if low is None else f"text BETWEEN {literal(low)} AND {literal(high)}"
            return db.keep(
                f"FROM ({self._names}) WHERE {within} AND text IN (SELECT {side}_at FROM {stated})"
            )

        def resolved(where: str) -> tuple[str, list[str]]:
            """With the tables to drop after it."""
            stated = db.keep(f"FROM {edges} WHERE {where}")
            starts, ends = named(stated, "start"), named(stated, "end")
            return self._resolved(stated, f"FROM {starts}", f"FROM {ends}"), [stated, starts, ends]

        moved = ""
        if unsorted or self.merges.leads:
            some, tables = resolved(apart)
            moved = db.keep(f"FROM {some} ORDER BY start_n")
            db.drop(*tables)
        for low, high in pairwise(["", *self.bounds, ""]):
            some, tables = resolved(f"{_between(low, high, 'start_at')} AND NOT {apart}")
            others = f"UNION ALL FROM {moved} WHERE {_between(low, high, 'start_id')}" if moved else ""
            yield f"(FROM {some} {others})"
            db.drop(*tables)

    def _resolved(self, edges: str, starts: str, ends: str) -> str:
        """Those of some stated edges that do not wait, with the number, id and type of each end."""
        found = self._joined(edges, starts, ends, to_concepts=False)
        if concepts := self._concept_names:
            return f"(FROM {found} UNION ALL FROM {self._joined(edges, starts, concepts, to_concepts=True)})"
        return found

    @cached_property
    def _concept_names(self) -> str:
        """Like `_names`, for the concepts that the values at edges' ends resolve to. Empty if none."""
        links = end_links().filter(term__uses__gt=0).values_list("term__field", "term__text", "concept__uri")
        relations = [name for name, each in self.fusion.schema.relations.items() if each.to_concept]
        added = {
            ("", each.end, each.end) for each in self.fusion.edge_overrides if each.relation in relations
        }
        if not (rows := [*((str(field), *rest) for field, *rest in links), *added]):
            return ""
        concepts = self.db.table({"kind": "TEXT", "text": "TEXT", "id": "TEXT"}, rows)
        names = f"""SELECT kind, text, n, id, coalesce(type, '') AS type
            FROM {concepts} LEFT JOIN {self.node_table} USING (id)"""
        return f"FROM {self.db.keep(names)}"

    @cached_property
    def _names(self) -> str:
        """The query for the records that an end can name: by an id, or under a type by a `match`."""
        db, nodes, entries = self.db, self.node_table, self.fusion.edge_entries
        names = f"SELECT '' AS kind, id AS text, n, id, type FROM {nodes}"
        aliases = [("", *pair) for pair in self.merges.leads.items()]
        if matches := set(ends_in(self.store, entries, MATCH).values()):
            finder = EndFinder(self.fusion, self.merges, matches)
            aliases += [(end.type, end.text, ids[0]) for end in matches if len(ids := finder.nodes(end)) == 1]
        if aliases:
            others = db.table({"kind": "TEXT", "text": "TEXT", "id": "TEXT"}, aliases)
            names += f" UNION ALL SELECT kind, text, n, id, type FROM {others} JOIN {nodes} USING (id)"
        return names

    def _joined(self, edges: str, start_names: str, end_names: str, *, to_concepts: bool) -> str:
        db, schema = self.db, self.fusion.schema
        entries = {
            id: each
            for id, each in self.fusion.edge_entries.items()
            if (each.end_by == CONCEPT) == to_concepts
        }
        columns = {"entry": "INT", "relation": "TEXT", "undirected": "BOOL"}
        columns |= {"start_kind": "TEXT", "start_types": "TEXT[]", "end_kind": "TEXT", "end_types": "TEXT[]"}
        rules = []
        for id, entry in entries.items():
            rule: list[object] = [id, entry.relation.name, entry.relation.undirected]
            for by, type, _, field in ends_named(entry, "", ""):
                fitting = [name for name in schema.types if fits(schema, name, type)] if by == ID else None
                rule += [type if by == MATCH else str(field or ""), fitting]
            rules.append(rule)
        ends = ", ".join(
            f"if(undirected AND b.n < a.n, {other}.{column}, {own}.{column}) AS {side}_{column}"
            for side, own, other in (("start", "a", "b"), ("end", "b", "a"))
            for column in ("n", "id", "type")
        )
        return f"""(
            SELECT {ends}, relation, key, entry, row_id, seq, facts
            FROM {edges} JOIN {db.table(columns, rules)} USING (entry)
            JOIN ({start_names}) a ON {_name("a.kind", "a.text")} = {_name("start_kind", "start_at")}
            JOIN ({end_names}) b ON {_name("b.kind", "b.text")} = {_name("end_kind", "end_at")}
            WHERE coalesce(list_contains(start_types, a.type), true)
                AND coalesce(list_contains(end_types, b.type), true)
        )"""
