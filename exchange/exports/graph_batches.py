"""A batch of nodes or edges as an Arrow table, and writing batches in threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from exchange.exports.json_properties import PropertyShape
from kgportal.columnar.arrays import in_one_piece

WAITING_BYTES = 64 << 20
"""Of the batches that are still to be written, where those are more than two."""
TEXT = pa.string()
TEXTS = pa.list_(TEXT)
NODES = pa.schema({"id": TEXT, "label": TEXT, "properties": TEXT})
EDGES = pa.schema(
    {"from": TEXT, "to": TEXT, "label": TEXT, "relation": TEXT, "undirected": pa.bool_(), "properties": TEXT}
)
SCHEMAS = {"nodes": NODES, "edges": EDGES}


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
        rows, places = self.shown["place"].to_numpy(), {}
        for name, which in _grouped(self.shown["property"]):
            places[name] = np.full(len(self.rows), -1)
            places[name][rows[which]] = which
        return places

    @cached_property
    def _groups(self) -> list[tuple[Partition, np.ndarray]]:
        return [(self.partitions[number], which) for number, which in _grouped(self.indices)]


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


def _completed(rows: pa.Table, partitions: Sequence[Partition], indices: pa.Array) -> pa.Table:
    """With the columns that the partitions tell. Texts are dictionaries, which are quicker to write."""

    def encoded(texts: list[str]) -> pa.Array:
        distinct, numbers = numbered(texts)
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


def numbered(items: Sequence[Any]) -> tuple[list[Any], pa.Array]:
    """The distinct items, and each item's index among them."""
    indices = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(indices), pa.array(list(map(indices.__getitem__, items)), pa.int32())


def _grouped(column: pa.Array | pa.ChunkedArray) -> list[tuple[Any, np.ndarray]]:
    """The distinct values, each with the places at which it stands."""
    encoded = in_one_piece(column).dictionary_encode()
    indices = encoded.indices.to_numpy()
    # NumPy sorts small integers by their digits, in a fifth of the time.
    indices = indices.astype(np.min_scalar_type(len(encoded.dictionary)))
    places = np.split(np.argsort(indices, kind="stable"), np.cumsum(np.bincount(indices))[:-1])
    return [
        (value, some)
        for value, some in zip(encoded.dictionary.to_pylist(), places, strict=False)
        if len(some)
    ]
