"""A snapshot as the exports' writers read a graph: whole, or less what visitors may not see."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import NamedTuple, cast

from exchange.exports.concepts import ConceptName, ExportedConcept
from exchange.exports.context import ExportContext, Tick
from ingest.graph.fusion import Fusion, Node, values_by_owner
from ingest.graph.slices import SLICE, SLICE_BYTES, EdgeSlice, NodeSlice
from ingest.graph.whole import Graph
from kgportal.columnar.engine import literal
from publishing.releases.snapshots import Snapshot


class Secrets(NamedTuple):
    hidden: Collection[str] = ()
    """Records' ids."""
    private: Collection[str] = ()
    """Properties' names."""


class ReleasedGraph(Graph):
    """It has nothing to fuse, and so reads nothing of today's graph. A link's term is its target."""

    def __init__(self, snapshot: Snapshot, secrets: Secrets) -> None:
        self.snapshot, self.db, self.stored = snapshot, snapshot.db, None
        db, schema = self.db, snapshot.schema
        shown = {name: each for name, each in schema.properties.items() if name not in secrets.private}
        self.fusion = cast(Fusion, SimpleNamespace(schema=replace(schema, properties=shown)))
        self._shown = db.among("property", shown)
        self._ids = f"(SELECT id, unnest([id] || coalesce(merged, [])) AS name FROM {snapshot['records']})"
        hidden = db.among("name", secrets.hidden)
        self._hidden = db.keep(f"SELECT DISTINCT id FROM {self._ids} WHERE {hidden}")
        self._records = db.keep(
            f"""SELECT row_number() OVER (ORDER BY id) AS n, *
            FROM {snapshot["records"]} ANTI JOIN {self._hidden} USING (id) ORDER BY id"""
        )
        self.targets = db.all(f"SELECT DISTINCT property, uri FROM {snapshot['links']} ORDER BY ALL")

    @property
    def node_table(self) -> str:
        return self._records

    def node_slices(self) -> Iterator[NodeSlice]:
        db, snapshot = self.db, self.snapshot
        targets = db.table(
            {"term": "INT", "property": "TEXT", "uri": "TEXT"},
            ((place, *each) for place, each in enumerate(self.targets)),
        )
        for numbers in self._ranges(self._records, SLICE // 10, "values"):
            nodes = f"(FROM {self._records} WHERE {numbers})"
            low, high = map(literal, db.all(f"SELECT min(id), max(id) FROM {nodes}")[0])
            own = f"JOIN {nodes} USING (id) WHERE id BETWEEN {low} AND {high}"
            yield NodeSlice(
                nodes,
                self._values(f"(FROM {snapshot['values']} {own})"),
                f"(SELECT n, term FROM {snapshot['links']} JOIN {targets} USING (property, uri) {own})",
            )

    def nodes(self) -> Iterator[Node]:
        for some in self.node_slices():
            values = values_by_owner(self.db.all(f"FROM {some.values} ORDER BY property"))
            for n, term in self.db.all(f"FROM {some.terms}"):
                values[n].terms.add(term)
            for n, id, type, merged in self.db.all(f"FROM {some.nodes} ORDER BY n"):
                yield Node(id, type, values[n], tuple(merged or ()))

    def links_in(self, some: NodeSlice, *, distinct: bool = True) -> str:
        return f"(SELECT n, term AS target FROM {some.terms})"

    def concepts_of(self, node: Node) -> list[tuple[str, str]]:
        return [self.targets[place] for place in sorted(node.values.terms)]

    def edge_slices(self, entries: Collection[int] | None = None) -> Iterator[EdgeSlice]:
        hidden = f"(FROM {self._hidden})"
        # The writers expect consecutive numbers.
        edges = self.db.keep(
            f"""SELECT row_number() OVER (ORDER BY n) AS n, n AS stored, * EXCLUDE (n)
            FROM {self.snapshot["edges"]}
            WHERE start_id NOT IN {hidden} AND end_id NOT IN {hidden} ORDER BY 1"""
        )
        for numbers in self._ranges(edges, SLICE, "edge_values"):
            some = f"(FROM {edges} WHERE {numbers})"
            values = f"(SELECT n AS stored, property, shown FROM {self.snapshot['edge_values']})"
            yield EdgeSlice(some, self._values(f"{values} JOIN {some} USING (stored)"))
        self.db.drop(edges)

    def properties_shown(self) -> list[str]:
        """Those of which the release has any value."""
        names = (f"SELECT property FROM {self.snapshot[name]}" for name in ("values", "edge_values"))
        return self.db.column(f"FROM ({' UNION '.join(names)}) WHERE {self._shown} ORDER BY 1")

    def ids_shown(self) -> str:
        """The query for each `id` of each `record`."""
        shown = f"{self._ids} ANTI JOIN {self._hidden} USING (id)"
        return f"SELECT name AS id, id AS record FROM {shown} ORDER BY 1"

    def _values(self, rows: str) -> str:
        return f"(SELECT n, property, shown, []::TEXT[] AS outvoted FROM {rows} WHERE {self._shown})"

    def _ranges(self, table: str, most: int, values: str) -> Iterator[str]:
        """Conditions on `n`. They take fewer rows where the `values` are long."""
        count, file = self.db.value(f"SELECT count(*) FROM {table}"), self.snapshot.file(values)
        step = min(most, SLICE_BYTES * count // (file.size if file else 1)) or 1
        return (f"n BETWEEN {first} AND {first + step - 1}" for first in range(1, count + 1, step))


class ReleasedContext(ExportContext):
    def __init__(self, graph: ReleasedGraph, *, candidates: bool, tick: Tick) -> None:
        super().__init__(candidates=candidates, tick=tick)
        self.graph, self.project, self.snapshot = graph, graph.snapshot.project, graph.snapshot

    @cached_property
    def left_out(self) -> set[str]:
        return set() if self.candidates else set(self.graph.db.column(f"FROM {self.snapshot['candidates']}"))

    def read_names(self, uris: Collection[str]) -> list[ConceptName]:
        return [each[:4] for each in self.read_concepts(uris)]

    def read_concepts(self, uris: Collection[str]) -> list[ExportedConcept]:
        db, left_out = self.graph.db, self.left_out
        found = db.column(
            f"SELECT json FROM {self.snapshot['described']} WHERE {db.among('uri', uris)} ORDER BY uri"
        )
        return [
            each._replace(
                broader=[uri for uri in each.broader if uri not in left_out],
                matches=[match for match in each.matches if match[1] not in left_out],
            )
            for each in (ExportedConcept(**json.loads(text)) for text in found)
        ]
