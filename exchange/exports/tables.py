"""The graph as Arrow tables, a batch at a time, for every format that has rows and columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from exchange.exports.context import ExportContext
from exchange.exports.graph_batches import TEXT, GraphBatch, Partition, numbered
from exchange.exports.json_properties import Properties, PropertyShape, properties_of
from exchange.exports.safe_names import file_stem
from ingest.graph.slices import EdgeSlice, NodeSlice
from kgportal.columnar.arrays import in_one_piece
from kgportal.files.names import UniqueNames
from mappings.models import NAME

CONCEPT = ""
"""Stands for the type of concepts, which no declared type can be taken for."""
LINKS_PER_BATCH = 100_000
_CONCEPT_SHAPES = {
    NAME: PropertyShape("text", False),
    "vocabulary": PropertyShape("text", False),
    "candidate": PropertyShape("boolean", False),
}


def batches(context: ExportContext, *, shown: bool = True) -> Iterator[GraphBatch]:
    """Nodes are records by id, then concepts by URI. Edges are links by record, then others by their ends.

    The two kinds come mixed. Without `shown`, the values are only in the column `properties`.
    """
    return _Tables(context, shown).batches()


class _Nodes(NamedTuple):
    numbers: range
    ids: pa.Array
    types: pa.DictionaryArray


class _Targets:
    """What records link to. A target is a property and a concept, known by its place in `Graph.targets`."""

    def __init__(self, context: ExportContext) -> None:
        self._graph, self._all = context.graph, context.graph.targets
        uris = [uri for _, uri in self._all]
        # A record may have a concept's URI as its id, and then stands for the concept.
        self._records = self._graph.types_of(self._graph.end_concepts.union(uris))
        self._wanted = np.array([uri not in context.left_out for uri in uris], bool)
        self._uses = np.zeros(len(uris), np.int64)
        self.uris = pa.array(uris, TEXT)
        self.kinds, self.kind_of = numbered(
            [(name, self._records.get(uri, CONCEPT)) for name, uri in self._all]
        )
        """The distinct pairs of a property and the type of an end, and which of them each target has."""

    def of(self, some: NodeSlice, first: int) -> tuple[np.ndarray, np.ndarray]:
        """Each link of a slice, in order: its record's `n` less `first`, and its target. It counts them."""
        links = self._graph.links_in(some, distinct=False)
        # As one number each, which NumPy sorts in a fraction of DuckDB's time.
        pairs = np.sort(self._graph.db.arrays(f"SELECT (n - {first}) << 32 | target FROM {links}")[0])
        pairs = pairs[(np.diff(pairs, prepend=-1) > 0) & self._wanted[pairs.astype(np.int32)]]
        self._uses += np.bincount(targets := pairs.astype(np.int32), minlength=len(self._uses))
        return pairs >> 32, targets

    def links_by_property(self) -> Counter[str]:
        counts = Counter[str]()
        for (property, _), uses in zip(self._all, self._uses.tolist(), strict=True):
            counts[property] += uses
        return +counts

    def concepts(self) -> set[str]:
        """The URIs of those at which the links so far end, or any edge."""
        linked = self.uris.filter(self._uses > 0).to_pylist()
        return self._graph.end_concepts.union(linked) - self._records.keys()


class _Tables:
    def __init__(self, context: ExportContext, shown: bool) -> None:
        self.context, self.graph, self.db, self.with_shown = context, context.graph, context.graph.db, shown
        self.schema = self.graph.fusion.schema
        self.shapes = {
            name: PropertyShape(each.kind, each.many) for name, each in sorted(self.schema.properties.items())
        }
        self.partitions: dict[Any, Partition] = {}
        self.stems = {"nodes": UniqueNames(fold=True), "edges": UniqueNames(fold=True)}

    def batches(self) -> Iterator[GraphBatch]:
        graph, context = self.graph, self.context
        context.count("records", {})
        if len({_stem(type).casefold() for type in (*self.schema.types, CONCEPT)}) <= len(self.schema.types):
            for type in graph.types():  # Of two that would share a file's name, the earlier gets it.
                self._node_partition(type)
        targets = _Targets(context)
        for some in graph.node_slices():
            nodes = self._nodes(some.nodes)
            types = nodes.types.dictionary.to_pylist()
            context.count("records", dict(zip(types, np.bincount(nodes.types.indices).tolist(), strict=True)))
            # Links are quick to give and slow to write, and values the other way round.
            yield from self._links(nodes, targets, *targets.of(some, nodes.numbers.start))
            yield self._node_batch(nodes, some.values, self.shapes)
        context.count("concept_links", targets.links_by_property())
        yield from self._concepts(targets.concepts())
        yield from map(self._edges, graph.edge_slices())

    def _concepts(self, uris: set[str]) -> Iterator[GraphBatch]:
        for concepts in self.context.concept_names(uris):
            columns = [pa.array(each).cast(TEXT) for each in zip(*concepts, strict=True)]
            table = self.db.view(
                pa.table([np.arange(len(concepts)), *columns], ["n", "id", *_CONCEPT_SHAPES])
            )
            values = " UNION ALL ".join(
                f"SELECT n, '{name}' AS property, [{name}] AS shown FROM {table}" for name in _CONCEPT_SHAPES
            )
            nodes = _Nodes(
                range(len(concepts)), columns[0], pa.repeat(CONCEPT, len(concepts)).dictionary_encode()
            )
            yield self._node_batch(nodes, f"({values})", _CONCEPT_SHAPES)
            self.db.forget(table)

    def _nodes(self, nodes: str) -> _Nodes:
        rows = self.db.arrow(f"SELECT n, id, type FROM {nodes} ORDER BY n")
        return _Nodes(
            _numbers(rows), in_one_piece(rows["id"]), in_one_piece(rows["type"]).dictionary_encode()
        )

    def _node_batch(self, nodes: _Nodes, values: str, shapes: Mapping[str, PropertyShape]) -> GraphBatch:
        json, shown = properties_of(self.db, nodes.numbers, values, shapes, named=True, shown=self.with_shown)
        partitions = list(map(self._node_partition, nodes.types.dictionary.to_pylist()))
        rows = pa.table({"id": nodes.ids, "properties": json})
        return GraphBatch("nodes", rows, partitions, nodes.types.indices, shown)

    def _links(
        self, nodes: _Nodes, targets: _Targets, starts: np.ndarray, ends: np.ndarray
    ) -> Iterator[GraphBatch]:
        types, kinds = nodes.types.dictionary.to_pylist(), targets.kinds
        for first in range(0, len(starts), LINKS_PER_BATCH):
            own, linked = (each[first : first + LINKS_PER_BATCH] for each in (starts, ends))
            pairs = nodes.types.indices.to_numpy()[own] * len(kinds) + targets.kind_of.to_numpy()[linked]
            shapes, partitions = pa.array(pairs).dictionary_encode(), []
            for pair in shapes.dictionary.to_pylist():
                property, type = kinds[pair % len(kinds)]
                start, end = map(self._node_partition, (types[pair // len(kinds)], type))
                partitions.append(self._edge_partition(start, property, end, linking=True))
            yield _edge_batch(nodes.ids.take(own), targets.uris.take(linked), partitions, shapes.indices)

    def _edges(self, some: EdgeSlice) -> GraphBatch:
        shape = "start_type, relation, end_type"
        shapes = self.db.all(f"SELECT {shape}, count(*) FROM {some.edges} GROUP BY ALL ORDER BY min(n)")
        numbers = self.db.table(
            dict.fromkeys(shape.split(", "), "TEXT") | {"shape": "INT"},
            ((*each[:3], number) for number, each in enumerate(shapes)),
        )
        rows = self.db.arrow(
            f"""SELECT n, start_id, end_id, nullif(key, '') AS key, shape
            FROM {some.edges} JOIN {numbers} USING ({shape}) ORDER BY n"""
        )
        partitions = []
        for start, relation, end, count in shapes:
            self.context.count("record_edges", {relation: count})
            partitions.append(
                self._edge_partition(self.partitions[start], relation, self.partitions[end], linking=False)
            )
        values = None
        if some.may_have_values:
            values = properties_of(
                self.db, _numbers(rows), some.values, self.shapes, named=False, shown=self.with_shown
            )
        indices = in_one_piece(rows["shape"])
        return _edge_batch(rows["start_id"], rows["end_id"], partitions, indices, rows["key"], values)

    def _node_partition(self, type: str) -> Partition:
        if type not in self.partitions:
            stem = self.stems["nodes"].new(_stem(type))
            shapes = _CONCEPT_SHAPES if type == CONCEPT else self.shapes
            self.partitions[type] = Partition("nodes", stem, self._labels(type), shapes)
        return self.partitions[type]

    def _edge_partition(self, start: Partition, relation: str, end: Partition, *, linking: bool) -> Partition:
        identity = (start, relation, end, linking)
        if identity not in self.partitions:
            stem = self.stems["edges"].new(f"{start.stem}_{file_stem(relation)}_{end.stem}")
            undirected = not linking and self.schema.relations[relation].undirected
            labels = (start.label, end.label)
            self.partitions[identity] = Partition("edges", stem, labels, self.shapes, relation, undirected)
        return self.partitions[identity]

    def _labels(self, type: str) -> tuple[str, ...]:
        if type == CONCEPT:
            return ("Concept",)
        return tuple(dict.fromkeys(self.schema.types[name].label for name in self.schema.lineage[type]))


def _stem(type: str) -> str:
    return file_stem(type or "Concept")


def _numbers(rows: pa.Table) -> range:
    return range(first := rows["n"][0].as_py(), first + len(rows))


def _edge_batch(
    starts: pa.Array,
    ends: pa.Array,
    partitions: Sequence[Partition],
    indices: pa.Array,
    keys: pa.Array | None = None,
    properties: Properties | None = None,
) -> GraphBatch:
    json, shown = properties or Properties(pa.repeat("{}", len(indices)))
    keys = pa.nulls(len(indices), TEXT) if keys is None else keys
    rows = pa.table({"from": starts, "to": ends, "properties": json, "key": keys})
    return GraphBatch("edges", rows, partitions, indices, shown)
