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

from exchange.exports.context import Reading
from exchange.exports.safe_names import Names, file_stem
from ingest.graph.whole import FusedEdge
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


class Shape(NamedTuple):
    """What the schema says of a property."""

    kind: str
    many: bool


_CONCEPT_SHAPES = {
    NAME: Shape("text", False),
    "vocabulary": Shape("text", False),
    "candidate": Shape("boolean", False),
}


@dataclass(frozen=True, eq=False)
class Part:
    """The nodes of one type, or the edges of one relation between two types."""

    kind: Literal["nodes", "edges"]
    stem: str
    """For the name of its file."""
    labels: tuple[str, ...]
    """Of the type and those above it, or of the two ends."""
    shapes: Mapping[str, Shape]
    relation: str = ""
    undirected: bool = False

    @property
    def label(self) -> str:
        return self.labels[0] if self.kind == "nodes" else "-".join(self.labels)


@dataclass(frozen=True)
class Batch:
    kind: Literal["nodes", "edges"]
    rows: pa.Table
    """The columns of `NODES`, or those of `EDGES` and `key`."""
    parts: Sequence[Part]
    places: pa.Array
    """Of each row's part in `parts`."""
    shown: Sequence[Shown] | None
    """Each row's values, unless no row has any."""

    def pieces(self) -> Iterator[tuple[Part, pa.Table]]:
        for part, which in self._indices:
            yield part, self.rows.take(which)

    def values(self) -> Iterator[dict[str, pa.ListArray]]:
        """For each of the `pieces`, the canonical texts of the properties that it has."""
        for _, which in self._indices:
            rows = [self.shown[index] for index in which.tolist()] if self.shown else []
            yield {name: pa.array([row.get(name) for row in rows], TEXTS) for name in set().union(*rows)}

    @cached_property
    def _indices(self) -> list[tuple[Part, np.ndarray]]:
        rows = np.argsort(self.places.to_numpy(), kind="stable")
        groups = np.split(rows, np.cumsum(np.bincount(self.places.to_numpy()))[:-1])
        return list(zip(self.parts, groups, strict=True))


def batches(reading: Reading) -> Iterator[Batch]:
    """Records by id, then concepts by URI; links to concepts by record, then other edges by their ends."""
    return _Tables(reading).batches()


class _Tables:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.schema = reading.graph.fusion.schema
        self.shapes = {name: Shape(each.kind, each.many) for name, each in self.schema.properties.items()}
        self.types: dict[str, str] = {}
        self.parts: dict[Any, Part] = {}
        self.stems = {"nodes": Names(fold=True), "edges": Names(fold=True)}

    def batches(self) -> Iterator[Batch]:
        # Links wait until all nodes are known, since a record may have a concept's URI as its id.
        waiting = []
        targets: dict[tuple[str, str], int] = defaultdict(count().__next__)
        for nodes in self.reading.nodes():
            ids, types = [node.id for node in nodes], [node.type for node in nodes]
            yield (batch := self._nodes(ids, types, [node.values.shown for node in nodes], self.shapes))
            found = self.reading.links(nodes)
            numbers = np.fromiter(map(targets.__getitem__, chain.from_iterable(found)), np.int32)
            if len(numbers):
                counts = np.fromiter(map(len, found), np.int32)
                waiting.append(_Links(batch.rows["id"], batch.parts, batch.places, counts, numbers))
        yield from self._concepts({uri for _, uri in targets} - self.types.keys())
        yield from self._links(waiting, list(targets))
        del waiting
        yield from map(self._edges, self.reading.edges())

    def _concepts(self, uris: set[str]) -> Iterator[Batch]:
        for concepts in self.reading.concepts(uris):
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
        self, ids: list[str], types: list[str], shown: Sequence[Shown], shapes: Mapping[str, Shape]
    ) -> Batch:
        self.types.update(zip(ids, types, strict=True))
        distinct, places = _numbered(types)
        for type in distinct:
            if type not in self.parts:
                stem = self.stems["nodes"].new(file_stem(type or "Concept"))
                self.parts[type] = Part("nodes", stem, self._labels(type), shapes)
        parts = [self.parts[type] for type in distinct]
        columns = {
            "id": pa.array(ids, TEXT),
            "label": pa.array([part.label for part in parts], TEXT).take(places),
            "properties": pa.array([_properties({NAME: None}, each, shapes) for each in shown], TEXT),
        }
        return Batch("nodes", pa.table(columns), parts, places, shown)

    def _links(self, waiting: list["_Links"], targets: list[tuple[str, str]]) -> Iterator[Batch]:
        uris = pa.array([uri for _, uri in targets], TEXT)
        ends, end_places = _numbered([(property, self.types[uri]) for property, uri in targets])
        for links in waiting:
            starts = np.repeat(np.arange(len(links.counts)), links.counts)
            pairs = links.places.to_numpy()[starts] * len(ends) + end_places.to_numpy()[links.targets]
            numbered = pa.array(pairs).dictionary_encode()
            parts = [
                self._edge_part(links.parts[start], ends[end][0], self.parts[ends[end][1]], linking=True)
                for start, end in (divmod(pair, len(ends)) for pair in numbered.dictionary.to_pylist())
            ]
            yield _edge_batch(links.ids.take(starts), uris.take(links.targets), parts, numbered.indices)

    def _edges(self, edges: list[FusedEdge]) -> Batch:
        types = self.types
        distinct, places = _numbered(
            [(types[each.start], each.relation.name, types[each.end]) for each in edges]
        )
        parts = [
            self._edge_part(self.parts[start], relation, self.parts[end], linking=False)
            for start, relation, end in distinct
        ]
        shown = [edge.values.shown for edge in edges]
        return _edge_batch(
            pa.array([edge.start for edge in edges], TEXT),
            pa.array([edge.end for edge in edges], TEXT),
            parts,
            places,
            pa.array([edge.key or None for edge in edges], TEXT),
            shown if any(shown) else None,
        )

    def _edge_part(self, start: Part, relation: str, end: Part, *, linking: bool) -> Part:
        identity = (start, relation, end, linking)
        if identity not in self.parts:
            stem = self.stems["edges"].new(f"{start.stem}_{file_stem(relation)}_{end.stem}")
            undirected = not linking and self.schema.relations[relation].undirected
            labels = (start.label, end.label)
            self.parts[identity] = Part("edges", stem, labels, self.shapes, relation, undirected)
        return self.parts[identity]

    def _labels(self, type: str) -> tuple[str, ...]:
        if type == CONCEPT:
            return ("Concept",)
        return tuple(dict.fromkeys(self.schema.types[name].label for name in self.schema.lineage[type]))


class _Links(NamedTuple):
    """Of one batch of nodes, in little memory."""

    ids: pa.ChunkedArray
    parts: Sequence[Part]
    places: pa.Array
    counts: np.ndarray
    """How many links each node has."""
    targets: np.ndarray
    """The number of each link's property and concept."""


def _edge_batch(
    starts: pa.Array,
    ends: pa.Array,
    parts: Sequence[Part],
    places: pa.Array,
    keys: pa.Array | None = None,
    shown: Sequence[Shown] | None = None,
) -> Batch:
    if shown:
        properties = pa.array([_properties({}, each, parts[0].shapes) for each in shown], TEXT)
    else:
        properties = pa.repeat("{}", len(places))
    columns = {
        "from": starts,
        "to": ends,
        "label": pa.array([part.label for part in parts], TEXT).take(places),
        "relation": pa.array([part.relation for part in parts], TEXT).take(places),
        "undirected": pa.array([part.undirected for part in parts]).take(places),
        "properties": properties,
        "key": pa.nulls(len(places), TEXT) if keys is None else keys,
    }
    return Batch("edges", pa.table(columns), parts, places, shown)


def _numbered(items: Sequence[Any]) -> tuple[list[Any], pa.Array]:
    """The distinct items, and the place of each item among them."""
    places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(places), pa.array(list(map(places.__getitem__, items)), pa.int32())


def _properties(properties: dict[str, Any], shown: Shown, shapes: Mapping[str, Shape]) -> bytes:
    for name, texts in shown.items():
        kind, many = shapes[name]
        values = texts if kind == "text" else [typed(text, kind) for text in texts]
        properties[name] = values if many else values[0]
    return to_json(properties)
