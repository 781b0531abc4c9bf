"""The graph as Arrow tables, a batch at a time, for every format that has rows and columns."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exchange.exports.context import ExportContext
from exchange.exports.safe_names import file_stem
from ingest.graph.slices import EdgeSlice
from kgportal.columnar.arrays import in_one_piece
from kgportal.files.names import UniqueNames
from mappings.models import NAME

CONCEPT = ""
"""Stands for the type of concepts, which no declared type can be taken for."""
LINKS_PER_BATCH = 100_000
WAITING_BYTES = 64 << 20
"""Of the batches that are still to be written, where those are more than two."""
TEXT = pa.string()
TEXTS = pa.list_(TEXT)
NODES = pa.schema({"id": TEXT, "label": TEXT, "properties": TEXT})
EDGES = pa.schema(
    {"from": TEXT, "to": TEXT, "label": TEXT, "relation": TEXT, "undirected": pa.bool_(), "properties": TEXT}
)
SCHEMAS = {"nodes": NODES, "edges": EDGES}

_AS_JSON = r"""CASE
    WHEN kind = 'text' THEN to_json({0})::TEXT
    WHEN kind IN ('integer', 'number') AND regexp_full_match({0}, '0|-?[1-9][0-9]{{0,99}}') THEN {0}
    WHEN kind = 'number' AND regexp_full_match({0}, '-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?')
        AND (abs(TRY_CAST({0} AS DOUBLE)) BETWEEN 2.2250738585072014e-308 AND 1.7976931348623157e308
            OR trim({0}, '-0.') = '')
        THEN regexp_replace(to_json(TRY_CAST({0} AS DOUBLE))::TEXT, 'e([0-9])', 'e+\1')
    WHEN kind = 'boolean' AND {0} IN ('true', 'false') THEN {0}
    ELSE to_json({0})::TEXT END"""
"""`mappings.language.literals.typed`, for a column of canonical texts."""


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

    def completed(self, rows: pa.Table) -> pa.Table:
        """One of `GraphBatch.pieces`, with the columns in which all its rows are alike."""
        return _completed(rows, [self], pa.repeat(pa.scalar(0, pa.int32()), len(rows)))


@dataclass(frozen=True)
class GraphBatch:
    """Some nodes or some edges, of any partitions."""

    kind: Literal["nodes", "edges"]
    rows: pa.Table
    """`id`, or `from` and `to`; `properties`; and for edges `key`."""
    partitions: Sequence[Partition]
    indices: pa.Array
    """For each row, the index of its partition in `partitions`."""
    shown: pa.Table | None
    """The `place` of a row, a `property` and its `shown` texts. None if no row has any."""

    def completed(self) -> pa.Table:
        """The columns of `NODES` or `EDGES`."""
        return _completed(self.rows, self.partitions, self.indices).select(SCHEMAS[self.kind].names)

    def pieces(self, *without: str) -> Iterator[tuple[Partition, pa.Table]]:
        """The rows, grouped by partition, without these columns."""
        rows = self.rows.drop_columns(without)
        for partition, which in self._groups:
            is_run = which[-1] - which[0] < len(which)
            yield partition, rows.slice(which[0], len(which)) if is_run else rows.take(which)

    def values(self) -> Iterator[dict[str, pa.ListArray]]:
        """For each of the `pieces`, the canonical texts of the properties that it has."""
        for _, which in self._groups:
            found = {name: places[which] for name, places in self._places.items()}
            yield {
                name: _lists_at(self._texts, places) for name, places in found.items() if places.max() >= 0
            }

    @cached_property
    def _texts(self) -> pa.ListArray:
        assert self.shown is not None
        return in_one_piece(self.shown["shown"]).cast(TEXTS)

    @cached_property
    def _places(self) -> dict[str, np.ndarray]:
        """By property: for each row, where `shown` has its texts, or -1."""
        if self.shown is None:
            return {}
        rows, (names, groups) = self.shown["place"].to_numpy(), _grouped(self.shown["property"])
        places = {name: np.full(len(self.rows), -1) for name in names}
        for name, which in zip(names, groups, strict=True):
            places[name][rows[which]] = which
        return places

    @cached_property
    def _groups(self) -> list[tuple[Partition, np.ndarray]]:
        numbers, groups = _grouped(pa.chunked_array([self.indices]))
        return [(self.partitions[number], which) for number, which in zip(numbers, groups, strict=True)]


def batches(context: ExportContext, *, shown: bool = True) -> Iterator[GraphBatch]:
    """Records by id, links to concepts by record, concepts by URI, and other edges by their ends.

    Without `shown`, the values are only in the column `properties`.
    """
    return _Tables(context, shown).batches()


def write_behind(
    batches: Iterable[GraphBatch], *writers: Callable[[GraphBatch], object], then: Callable[[], object] = bool
) -> None:
    """Each writer takes the batches in order, in a thread, while the next are read. None may use Django.

    It calls `then` once the first writer has finished, which the others may not have.
    """
    with ExitStack() as stack:
        pools = {write: stack.enter_context(ThreadPoolExecutor(1)) for write in writers}
        writing: deque[tuple[int, list[Future[object]]]] = deque()

        def finish_oldest() -> None:
            for each in writing.popleft()[1]:
                each.result()

        for batch in batches:
            writing.append((batch.rows.nbytes, [pool.submit(write, batch) for write, pool in pools.items()]))
            while len(writing) > 2 and sum(size for size, _ in writing) > WAITING_BYTES:
                finish_oldest()
        for _, (first, *others) in writing:
            for each in (first, *filter(Future.done, others)):
                each.result()
        then()
        while writing:
            finish_oldest()


class _Tables:
    def __init__(self, context: ExportContext, shown: bool) -> None:
        self.context, self.graph, self.db, self.with_shown = context, context.graph, context.graph.db, shown
        self.schema = self.graph.fusion.schema
        self.shapes = {
            name: PropertyShape(each.kind, each.many) for name, each in self.schema.properties.items()
        }
        self.partitions: dict[Any, Partition] = {}
        self.stems = {"nodes": UniqueNames(fold=True), "edges": UniqueNames(fold=True)}

    def batches(self) -> Iterator[GraphBatch]:
        graph, db, context = self.graph, self.db, self.context
        context.count("records", {})
        waiting: list[_Links] = []
        for some in graph.node_slices():
            yield (batch := self._nodes(some.nodes, some.values, self.shapes, "records"))
            first = f"(SELECT min(n) FROM {some.nodes})"
            # As one number each, which NumPy sorts in a fraction of DuckDB's time. Through Arrow, since
            # `db.arrays` would import `numpy.ma`.
            links = graph.links_in(some, distinct=False)
            pairs = np.sort(db.arrow(f"SELECT (n - {first}) << 32 | target FROM {links}")[0].to_numpy())
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
            starts, targets = pairs >> 32, pairs.astype(np.int32)
            starts, targets = starts[kept := self._wanted[targets]], targets[kept]
            if len(targets):
                counts = np.bincount(starts).astype(np.int32)
                waiting.append(
                    _Links(in_one_piece(batch.rows["id"]), batch.partitions, batch.indices, counts, targets)
                )
        linked, uses = Counter[str](), np.zeros(len(graph.targets), np.int64)
        for each in waiting:
            uses += np.bincount(each.targets, minlength=len(uses))
        for place in np.flatnonzero(uses).tolist():
            linked[graph.targets[place][0]] += int(uses[place])
        context.count("concept_links", linked)
        # A record may have a concept's URI as its id, and then stands for the concept.
        uris = {graph.targets[place][1] for place in np.flatnonzero(uses).tolist()} | graph.end_concepts
        records = graph.types_of(uris)
        # Links are quick to give and slow to write, and concepts the other way round.
        yield from self._links(waiting, records)
        del waiting
        yield from self._concepts(uris - records.keys())
        yield from map(self._edges, graph.edge_slices())

    @cached_property
    def _wanted(self) -> np.ndarray:
        """Whether it gives the links to each of the graph's `targets`."""
        return np.array([uri not in self.context.left_out for _, uri in self.graph.targets], bool)

    def _concepts(self, uris: set[str]) -> Iterator[GraphBatch]:
        for concepts in self.context.concept_names(uris):
            columns = [pa.array(each).cast(TEXT) for each in zip(*concepts, strict=True)]
            table = self.db.view(
                pa.table([np.arange(len(concepts)), *columns], ["n", "id", *_CONCEPT_SHAPES])
            )
            values = " UNION ALL ".join(
                f"SELECT n, '{name}' AS property, [{name}] AS shown FROM {table}" for name in _CONCEPT_SHAPES
            )
            yield self._nodes(f"(SELECT n, id, '' AS type FROM {table})", f"({values})", _CONCEPT_SHAPES)
            self.db.forget(table)

    def _nodes(
        self, nodes: str, values: str, shapes: Mapping[str, PropertyShape], count: str = ""
    ) -> GraphBatch:
        rows = self.db.arrow(f"SELECT n, id, type FROM {nodes} ORDER BY n")
        types = in_one_piece(rows["type"]).dictionary_encode()
        distinct = types.dictionary.to_pylist()
        if count:
            self.context.count(count, dict(zip(distinct, np.bincount(types.indices).tolist(), strict=True)))
        partitions = list(map(self._node_partition, distinct))
        properties, shown = self._properties(rows, values, shapes, named=True)
        columns = {"id": rows["id"], "properties": properties}
        return GraphBatch("nodes", pa.table(columns), partitions, types.indices, shown)

    def _properties(
        self, rows: pa.Table, values: str, shapes: Mapping[str, PropertyShape], *, named: bool
    ) -> tuple[pa.Array, pa.Table | None]:
        """Each row's values as JSON, and `GraphBatch.shown`. If `named`, a name leads, or null."""
        names = shapes if shapes is _CONCEPT_SHAPES else sorted(shapes)
        order = sorted(names, key=lambda name: not named or name != NAME)
        known = self.db.table(
            {"property": "TEXT", "rank": "INT", "kind": "TEXT", "many": "BOOL"},
            ((name, rank, *shapes[name]) for rank, name in enumerate(order)),
        )
        items = f"array_to_string(list_transform(shown, lambda text: {_AS_JSON.format('text')}), ',')"
        value = f"if(many, '[' || {items} || ']', {_AS_JSON.format('shown[1]')})"
        found = self.db.arrow(
            f"""SELECT n - {rows["n"][0]} AS place, rank, {"property, shown," if self.with_shown else ""}
                concat(to_json(property), ':', {value}) AS json
            FROM {values} JOIN {known} USING (property) WHERE len(shown) > 0"""
        )
        if not (len(found) or named):
            return pa.repeat("{}", len(rows)), None
        places, ranks = found["place"].to_numpy(), found["rank"].to_numpy()
        counts = np.bincount(places, minlength=len(rows))
        offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
        ordered = in_one_piece(found["json"]).take(np.argsort(places * len(order) + ranks, kind="stable"))
        members = pc.binary_join(pa.ListArray.from_arrays(offsets, ordered), ",")
        opening = np.where(counts > 0, 1, 2) * named
        if NAME in shapes:
            opening[places[ranks == order.index(NAME)]] = 0
        openings = pa.array(["{", '{"name":null,', '{"name":null']).take(opening)
        shown = found.select(["place", "property", "shown"]) if self.with_shown and len(found) else None
        return pc.binary_join_element_wise(openings, members, "}", ""), shown

    def _links(self, waiting: list["_Links"], records: dict[str, str]) -> Iterator[GraphBatch]:
        targets = self.graph.targets
        uris = pa.array([uri for _, uri in targets], TEXT)
        ends, end_indices = _numbered([(property, records.get(uri, CONCEPT)) for property, uri in targets])
        for links, starts, own in (chunk for each in waiting for chunk in each.chunks()):
            pairs = links.indices.to_numpy()[starts] * len(ends) + end_indices.to_numpy()[own]
            numbered = pa.array(pairs).dictionary_encode()
            partitions = [
                self._edge_partition(
                    links.partitions[start], ends[end][0], self._node_partition(ends[end][1]), linking=True
                )
                for start, end in (divmod(pair, len(ends)) for pair in numbered.dictionary.to_pylist())
            ]
            yield _edge_batch(links.ids.take(starts), uris.take(own), partitions, numbered.indices)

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
        values = self._properties(rows, some.values, self.shapes, named=False) if some.may_have_values else ()
        indices = in_one_piece(rows["shape"])
        return _edge_batch(rows["start_id"], rows["end_id"], partitions, indices, rows["key"], *values)

    def _node_partition(self, type: str) -> Partition:
        if type not in self.partitions:
            stem = self.stems["nodes"].new(file_stem(type or "Concept"))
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


class _Links(NamedTuple):
    """The links from one batch of nodes to concepts, as numbers, so that all of them fit in memory."""

    ids: pa.Array
    partitions: Sequence[Partition]
    indices: pa.Array
    counts: np.ndarray
    """How many links each node has."""
    targets: np.ndarray
    """The number of each link's property and concept."""

    def chunks(self) -> Iterator[tuple["_Links", np.ndarray, np.ndarray]]:
        """With each link's start and target."""
        starts = np.repeat(np.arange(len(self.counts)), self.counts)
        for first in range(0, len(starts), LINKS_PER_BATCH):
            yield self, starts[first : first + LINKS_PER_BATCH], self.targets[first : first + LINKS_PER_BATCH]


def _edge_batch(
    starts: pa.Array,
    ends: pa.Array,
    partitions: Sequence[Partition],
    indices: pa.Array,
    keys: pa.Array | None = None,
    properties: pa.Array | None = None,
    shown: pa.Table | None = None,
) -> GraphBatch:
    columns = {
        "from": starts,
        "to": ends,
        "properties": pa.repeat("{}", len(indices)) if properties is None else properties,
        "key": pa.nulls(len(indices), TEXT) if keys is None else keys,
    }
    return GraphBatch("edges", pa.table(columns), partitions, indices, shown)


def _completed(rows: pa.Table, partitions: Sequence[Partition], indices: pa.Array) -> pa.Table:
    """With the columns that the partitions tell. Texts are dictionaries, which are quicker to write."""

    def encoded(texts: list[str]) -> pa.Array:
        distinct, numbers = _numbered(texts)
        return pa.DictionaryArray.from_arrays(numbers.take(indices), pa.array(distinct, TEXT))

    labels = encoded([each.label for each in partitions])
    if "id" in rows.column_names:
        return rows.add_column(1, "label", labels)
    rows = rows.add_column(2, "label", labels)
    rows = rows.add_column(3, "relation", encoded([each.relation for each in partitions]))
    return rows.add_column(4, "undirected", pa.array([each.undirected for each in partitions]).take(indices))


def _lists_at(lists: pa.ListArray, places: np.ndarray) -> pa.ListArray:
    """Null for -1. Arrow's `take` copies list by list, in four times as long."""
    offsets = lists.offsets.to_numpy()
    sizes = np.diff(offsets)[places] * (places >= 0)
    starts = np.append(0, np.cumsum(sizes))
    items = np.arange(starts[-1]) + np.repeat(offsets[places] - starts[:-1], sizes)
    return pa.ListArray.from_arrays(
        starts.astype(np.int32), lists.values.take(items), mask=pa.array(places < 0)
    )


def _numbered(items: Sequence[Any]) -> tuple[list[Any], pa.Array]:
    """The distinct items, and each item's index among them."""
    indices = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(indices), pa.array(list(map(indices.__getitem__, items)), pa.int32())


def _grouped(column: pa.ChunkedArray) -> tuple[list[Any], list[np.ndarray]]:
    """The distinct values, and the places at which each stands."""
    encoded = in_one_piece(column).dictionary_encode()
    indices = encoded.indices.to_numpy()
    # NumPy sorts small integers by their digits, in a fifth of the time.
    indices = indices.astype(np.min_scalar_type(len(encoded.dictionary)))
    places = np.split(np.argsort(indices, kind="stable"), np.cumsum(np.bincount(indices))[:-1])
    return encoded.dictionary.to_pylist(), places
