"""The graph as Arrow tables, a batch at a time, for every format that has rows and columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic_core import to_json

from exchange.exports.context import ExportContext
from exchange.exports.safe_names import file_stem
from ingest.graph.whole import FusedEdge
from kgportal.files.names import UniqueNames
from mappings.language.literals import typed
from mappings.models import NAME
from vocabularies.models import Concept

CONCEPT = ""
"""Stands for the type of concepts, which no declared type can be taken for."""
TEXT = pa.string()
TEXTS = pa.list_(TEXT)
NODES = pa.schema({"id": TEXT, "label": TEXT, "properties": TEXT})
EDGES = pa.schema(
    {"from": TEXT, "to": TEXT, "label": TEXT, "relation": TEXT, "undirected": pa.bool_(), "properties": TEXT}
)

Shown = Mapping[str, list[str]]


class PropertyShape(NamedTuple):
    """A property's type, and whether it takes several values."""

    kind: str
    many: bool


_CONCEPT_SHAPES = {
    NAME: PropertyShape("text", False),
    "vocabulary": PropertyShape("text", False),
    "candidate": PropertyShape("boolean", False),
}


@dataclass(frozen=True, eq=False)
class Partition:
    """The nodes of one type, or the edges of one relation between two types."""

    kind: Literal["nodes", "edges"]
    stem: str
    """The name of its file, without the suffix."""
    labels: tuple[str, ...]
    """For nodes, the type's label and its ancestors'. For edges, those of the two ends."""
    shapes: Mapping[str, PropertyShape]
    relation: str = ""
    undirected: bool = False

    @property
    def label(self) -> str:
        return self.labels[0] if self.kind == "nodes" else "-".join(self.labels)


@dataclass(frozen=True)
class GraphBatch:
    """Some nodes or some edges, of any partitions."""

    kind: Literal["nodes", "edges"]
    rows: pa.Table
    """The columns of `NODES`, or those of `EDGES` and `key`."""
    partitions: Sequence[Partition]
    indices: pa.Array
    """For each row, the index of its partition in `partitions`."""
    shown: Sequence[Shown] | None
    """Each row's values, unless no row has any."""

    def pieces(self) -> Iterator[tuple[Partition, pa.Table]]:
        """The rows, grouped by partition."""
        for partition, which in self._groups:
            yield partition, self.rows.take(which)

    def values(self) -> Iterator[dict[str, pa.ListArray]]:
        """For each of the `pieces`, the canonical texts of the properties that it has."""
        for _, which in self._groups:
            rows = [self.shown[index] for index in which.tolist()] if self.shown else []
            yield {name: pa.array([row.get(name) for row in rows], TEXTS) for name in set().union(*rows)}

    @cached_property
    def _groups(self) -> list[tuple[Partition, np.ndarray]]:
        rows = np.argsort(self.indices.to_numpy(), kind="stable")
        groups = np.split(rows, np.cumsum(np.bincount(self.indices.to_numpy()))[:-1])
        return list(zip(self.partitions, groups, strict=True))


def batches(context: ExportContext) -> Iterator[GraphBatch]:
    """Records by id, then concepts by URI; links to concepts by record, then other edges by their ends."""
    return _Tables(context).batches()


class _Tables:
    def __init__(self, context: ExportContext) -> None:
        self.context = context
        self.schema = context.graph.fusion.schema
        self.shapes = {
            name: PropertyShape(each.kind, each.many) for name, each in self.schema.properties.items()
        }
        self.types: dict[str, str] = {}
        self.partitions: dict[Any, Partition] = {}
        self.stems = {"nodes": UniqueNames(fold=True), "edges": UniqueNames(fold=True)}

    def batches(self) -> Iterator[GraphBatch]:
        # Links wait until all nodes are known, since a record may have a concept's URI as its id.
        waiting = []
        targets: dict[tuple[str, str], int] = defaultdict(count().__next__)
        for nodes in self.context.nodes():
            ids, types = [node.id for node in nodes], [node.type for node in nodes]
            yield (batch := self._nodes(ids, types, [node.values.shown for node in nodes], self.shapes))
            found = self.context.links(nodes)
            numbers = np.fromiter(map(targets.__getitem__, chain.from_iterable(found)), np.int32)
            if len(numbers):
                counts = np.fromiter(map(len, found), np.int32)
                waiting.append(_Links(batch.rows["id"], batch.partitions, batch.indices, counts, numbers))
        yield from self._concepts({uri for _, uri in targets} - self.types.keys())
        yield from self._links(waiting, list(targets))
        del waiting
        yield from map(self._edges, self.context.edges())

    def _concepts(self, uris: set[str]) -> Iterator[GraphBatch]:
        for concepts in self.context.concepts(uris):
            rows = sorted(concepts.values_list("uri", "label", "vocabulary__code", "status"))
            shown = [
                {
                    NAME: [label],
                    "vocabulary": [code],
                    "candidate": [str(status == Concept.Status.CANDIDATE).lower()],
                }
                for _, label, code, status in rows
            ]
            yield self._nodes([row[0] for row in rows], [CONCEPT] * len(rows), shown, _CONCEPT_SHAPES)

    def _nodes(
        self, ids: list[str], types: list[str], shown: Sequence[Shown], shapes: Mapping[str, PropertyShape]
    ) -> GraphBatch:
        self.types.update(zip(ids, types, strict=True))
        distinct, indices = _numbered(types)
        for type in distinct:
            if type not in self.partitions:
                stem = self.stems["nodes"].new(file_stem(type or "Concept"))
                self.partitions[type] = Partition("nodes", stem, self._labels(type), shapes)
        partitions = [self.partitions[type] for type in distinct]
        columns = {
            "id": pa.array(ids, TEXT),
            "label": pa.array([partition.label for partition in partitions], TEXT).take(indices),
            "properties": pa.array([_properties({NAME: None}, each, shapes) for each in shown], TEXT),
        }
        return GraphBatch("nodes", pa.table(columns), partitions, indices, shown)

    def _links(self, waiting: list["_Links"], targets: list[tuple[str, str]]) -> Iterator[GraphBatch]:
        uris = pa.array([uri for _, uri in targets], TEXT)
        ends, end_indices = _numbered([(property, self.types[uri]) for property, uri in targets])
        for links in waiting:
            starts = np.repeat(np.arange(len(links.counts)), links.counts)
            pairs = links.indices.to_numpy()[starts] * len(ends) + end_indices.to_numpy()[links.targets]
            numbered = pa.array(pairs).dictionary_encode()
            partitions = [
                self._edge_partition(
                    links.partitions[start], ends[end][0], self.partitions[ends[end][1]], linking=True
                )
                for start, end in (divmod(pair, len(ends)) for pair in numbered.dictionary.to_pylist())
            ]
            yield _edge_batch(links.ids.take(starts), uris.take(links.targets), partitions, numbered.indices)

    def _edges(self, edges: list[FusedEdge]) -> GraphBatch:
        types = self.types
        distinct, indices = _numbered(
            [(types[each.start], each.relation.name, types[each.end]) for each in edges]
        )
        partitions = [
            self._edge_partition(self.partitions[start], relation, self.partitions[end], linking=False)
            for start, relation, end in distinct
        ]
        shown = [edge.values.shown for edge in edges]
        return _edge_batch(
            pa.array([edge.start for edge in edges], TEXT),
            pa.array([edge.end for edge in edges], TEXT),
            partitions,
            indices,
            pa.array([edge.key or None for edge in edges], TEXT),
            shown if any(shown) else None,
        )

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


class _Links(NamedTuple):
    """The links from one batch of nodes to concepts, as numbers, so that all of them fit in memory."""

    ids: pa.ChunkedArray
    partitions: Sequence[Partition]
    indices: pa.Array
    counts: np.ndarray
    """How many links each node has."""
    targets: np.ndarray
    """The number of each link's property and concept."""


def _edge_batch(
    starts: pa.Array,
    ends: pa.Array,
    partitions: Sequence[Partition],
    indices: pa.Array,
    keys: pa.Array | None = None,
    shown: Sequence[Shown] | None = None,
) -> GraphBatch:
    if shown:
        properties = pa.array([_properties({}, each, partitions[0].shapes) for each in shown], TEXT)
    else:
        properties = pa.repeat("{}", len(indices))
    columns = {
        "from": starts,
        "to": ends,
        "label": pa.array([partition.label for partition in partitions], TEXT).take(indices),
        "relation": pa.array([partition.relation for partition in partitions], TEXT).take(indices),
        "undirected": pa.array([partition.undirected for partition in partitions]).take(indices),
        "properties": properties,
        "key": pa.nulls(len(indices), TEXT) if keys is None else keys,
    }
    return GraphBatch("edges", pa.table(columns), partitions, indices, shown)


def _numbered(items: Sequence[Any]) -> tuple[list[Any], pa.Array]:
    """The distinct items, and each item's index among them."""
    indices = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(indices), pa.array(list(map(indices.__getitem__, items)), pa.int32())


def _properties(properties: dict[str, Any], shown: Shown, shapes: Mapping[str, PropertyShape]) -> bytes:
    for name, texts in shown.items():
        kind, many = shapes[name]
        values = texts if kind == "text" else [typed(text, kind) for text in texts]
        properties[name] = values if many else values[0]
    return to_json(properties)
