"""The graph as Arrow tables, a batch at a time, for every format that has rows and columns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from ingest.exports.naming import Names, file_stem
from ingest.exports.reading import BATCH, Reading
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
            rows = [self.shown[index] for index in which.to_pylist()] if self.shown else []
            yield {name: pa.array([row.get(name) for row in rows], TEXTS) for name in set().union(*rows)}

    @cached_property
    def _indices(self) -> list[tuple[Part, pa.Array]]:
        places = pa.table({"place": self.places, "row": pa.arange(0, len(self.places))})
        groups = places.group_by("place", use_threads=False).aggregate([("row", "list")])
        return [(self.parts[place.as_py()], rows.values) for place, rows in zip(*groups.columns, strict=True)]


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
        # A link waits until all nodes are known, since a record may have a concept's URI as its id.
        starts: list[str] = []
        links: list[tuple[str, str]] = []
        for nodes in self.reading.nodes():
            ids, types = [node.id for node in nodes], [node.type for node in nodes]
            yield self._nodes(ids, types, [node.values.shown for node in nodes], self.shapes)
            found = self.reading.links(nodes)
            starts += chain.from_iterable(map(repeat, ids, map(len, found)))
            links += chain.from_iterable(found)
        yield from self._concepts({uri for _, uri in links} - self.types.keys())
        for first in range(0, len(links), 5 * BATCH):
            some = slice(first, first + 5 * BATCH)
            properties, uris = [link[0] for link in links[some]], [link[1] for link in links[some]]
            yield self._edges(starts[some], uris, properties, linking=True)
        del starts, links
        for edges in self.reading.edges():
            shown = [edge.values.shown for edge in edges]
            yield self._edges(
                [edge.start for edge in edges],
                [edge.end for edge in edges],
                [edge.relation.name for edge in edges],
                keys=[edge.key or None for edge in edges],
                shown=shown if any(shown) else None,
            )

    def _concepts(self, uris: set[str]) -> Iterator[Batch]:
        for concepts in self.reading.concepts(uris):
            rows = sorted(concepts.values_list("uri", "label", "vocabulary__code", "status"))
            shown = [
                {
                    NAME: [label],
                    "vocabulary": [code],
                    "candidate": [_json(status == Concept.Status.CANDIDATE)],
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

    def _edges(
        self,
        starts: list[str],
        ends: list[str],
        relations: list[str],
        *,
        linking: bool = False,
        keys: list[str | None] | None = None,
        shown: Sequence[Shown] | None = None,
    ) -> Batch:
        type_of = self.types.__getitem__
        distinct, places = _numbered(
            list(zip(map(type_of, starts), relations, map(type_of, ends), strict=True))
        )
        parts = [self._edge_part(*each, linking) for each in distinct]
        columns = {
            "from": pa.array(starts, TEXT),
            "to": pa.array(ends, TEXT),
            "label": pa.array([part.label for part in parts], TEXT).take(places),
            "relation": pa.array([part.relation for part in parts], TEXT).take(places),
            "undirected": pa.array([part.undirected for part in parts]).take(places),
            "properties": pa.array([_properties({}, each, self.shapes) for each in shown], TEXT)
            if shown
            else pa.repeat("{}", len(starts)),
            "key": pa.array(keys, TEXT) if keys else pa.nulls(len(starts), TEXT),
        }
        return Batch("edges", pa.table(columns), parts, places, shown)

    def _edge_part(self, start: str, relation: str, end: str, linking: bool) -> Part:
        identity = (start, relation, end, linking)
        if identity not in self.parts:
            first, second = self.parts[start], self.parts[end]
            stem = self.stems["edges"].new(f"{first.stem}_{file_stem(relation)}_{second.stem}")
            undirected = not linking and self.schema.relations[relation].undirected
            labels = (first.label, second.label)
            self.parts[identity] = Part("edges", stem, labels, self.shapes, relation, undirected)
        return self.parts[identity]

    def _labels(self, type: str) -> tuple[str, ...]:
        if type == CONCEPT:
            return ("Concept",)
        return tuple(dict.fromkeys(self.schema.types[name].label for name in self.schema.lineage[type]))


def _numbered(items: Sequence[Any]) -> tuple[list[Any], pa.Array]:
    """The distinct items, and the place of each item among them."""
    places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(places), pa.array(list(map(places.__getitem__, items)), pa.int32())


def _properties(properties: dict[str, Any], shown: Shown, shapes: Mapping[str, Shape]) -> str:
    for name, texts in shown.items():
        kind, many = shapes[name]
        values = texts if kind == "text" else [typed(text, kind) for text in texts]
        properties[name] = values if many else values[0]
    return _json(properties)


_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
