"""Batches put aside, for formats that must know all the values before they write the first."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from exchange.exports.context import ExportContext
from exchange.exports.graph_batches import TEXTS, GraphBatch, Partition
from exchange.exports.json_properties import PropertyShape
from ingest.store.reading import Store
from kgportal.columnar.arrays import in_one_piece
from mappings.models import NAME

_TYPES = {
    "integer": (pa.int64(), r"0|-?[1-9]\d*"),
    "number": (pa.float64(), r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?0*([12]?\d?\d|30[0-7]))?"),
    "boolean": (pa.bool_(), "true|false"),
    "date": (pa.date32(), r"\d{4}-\d\d-\d\d"),
}
IN_MEMORY = 128 << 20
"""In bytes. Once they take more, all go to the disk."""
MOST_STATEMENTS = 500_000
"""A larger graph's go there from the start, since Arrow would not give that memory back."""
_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


@dataclass(eq=False)
class PropertyColumn:
    """A property, with the kind that all its values have: its own, or else text."""

    name: str
    kind: str
    many: bool
    longest: int = 0
    """In bytes."""

    @property
    def type(self) -> pa.DataType:
        single = _TYPES[self.kind][0] if self.kind in _TYPES else pa.string()
        return pa.list_(single) if self.many else single

    def typed(self, lists: pa.ListArray) -> pa.Array:
        if self.many:
            return lists.cast(self.type)
        if not lists.null_count and len(lists.values) == len(lists):
            return lists.values.cast(self.type)
        firsts = pc.if_else(lists.is_valid(), lists.offsets[:-1], None)
        return lists.values.take(firsts).cast(self.type)


class Piece(NamedTuple):
    rows: pa.Table
    """The columns that all nodes, or all edges, have; `properties` aside."""
    values: dict[PropertyColumn, pa.ListArray]


class TypedBuffer:
    """Keeps batches by partition, and finds the type that fits all the values of each property."""

    def __init__(self, file: IO[bytes], context: ExportContext) -> None:
        self._file, self._context = file, context
        self._kept: dict[Partition, list[pa.Table | tuple[int, int]]] = defaultdict(list)
        """Rows, or their start and size in the file."""
        self._room = IN_MEMORY if Store.live().size("statements") <= MOST_STATEMENTS else 0
        self._columns: dict[tuple[str, PropertyShape], PropertyColumn] = {}
        self._used: dict[Partition, set[PropertyColumn]] = defaultdict(set)
        self.keyed: set[Partition] = set()
        """The partitions in which an edge has a key."""

    def partitions(self, kind: str | None = None) -> list[Partition]:
        """Nodes before edges."""
        partitions = [partition for partition in self._kept if kind in (None, partition.kind)]
        return sorted(partitions, key=lambda partition: (partition.kind != "nodes", partition.stem))

    def size(self, partition: Partition) -> int:
        """In bytes, packed or not."""
        return sum(each[1] if isinstance(each, tuple) else each.nbytes for each in self._kept[partition])

    def columns(self, partition: Partition) -> list[PropertyColumn]:
        return sorted(self._used[partition], key=lambda column: (column.name != NAME, column.name))

    def add(self, batch: GraphBatch) -> None:
        for (partition, rows), values in zip(batch.pieces("properties"), batch.values(), strict=True):
            if partition.kind == "nodes":
                values.setdefault(NAME, pa.nulls(len(rows), TEXTS))
            elif rows["key"].null_count < len(rows):
                self.keyed.add(partition)
            for name, lists in sorted(values.items()):
                self._observe(partition, name, lists.flatten())
                rows = rows.append_column(f".{name}", lists)
            self._room -= rows.get_total_buffer_size()
            self._kept[partition].append(rows)
        for kept in self._kept.values() if self._room < 0 else ():
            kept[:] = (each if isinstance(each, tuple) else self._spill(each) for each in kept)

    def _spill(self, rows: pa.Table) -> tuple[int, int]:
        start = self._file.tell()
        with pa.ipc.new_stream(self._file, rows.schema, options=_OPTIONS) as stream:
            stream.write_table(rows)
        return start, self._file.tell() - start

    def pieces(self, partition: Partition) -> Iterator[Piece]:
        """A partition's rows, a batch at a time. Call it after the last `add`; any thread may iterate."""
        self._context.tick(f"Writing {partition.stem}")
        self._file.flush()
        return self._pieces(partition)

    def _pieces(self, partition: Partition) -> Iterator[Piece]:
        for table in self._kept[partition]:
            if isinstance(table, tuple):
                start, size = table
                table = pa.ipc.open_stream(os.pread(self._file.fileno(), size, start)).read_all()
            values = {
                column: in_one_piece(table[f".{column.name}"])
                if f".{column.name}" in table.column_names
                else pa.nulls(len(table), TEXTS)
                for column in self.columns(partition)
            }
            rows = table.select([name for name in table.column_names if name[0] != "."])
            yield Piece(partition.completed(rows), values)

    def demote(self, column: PropertyColumn, reason: str) -> None:
        """Write a column as text, and say why in the manifest."""
        self._context.notes.append(f"The property '{column.name}' is written as text: {reason}.")
        column.kind = "text"

    def _observe(self, partition: Partition, name: str, texts: pa.StringArray) -> None:
        shape = partition.shapes[name]
        column = self._columns.setdefault((name, shape), PropertyColumn(name, *shape))
        self._used[partition].add(column)
        column.longest = max(column.longest, pc.max(pc.binary_length(texts)).as_py() or 0)
        if column.kind in _TYPES and not _fit(texts, *_TYPES[column.kind]):
            nouns = {"date": "a full date", "integer": "a 64-bit integer", "number": "a 64-bit float"}
            wanted = nouns.get(column.kind, f"a {column.kind}")
            self.demote(column, f"not every value is {wanted}")


@contextmanager
def typed_buffer(folder: Path | None, context: ExportContext) -> Iterator[TypedBuffer]:
    # Beside the export rather than among the temporary files, which may be kept in memory.
    with tempfile.TemporaryFile(dir=folder) as file:
        yield TypedBuffer(file, context)


def _fit(texts: pa.StringArray, type: pa.DataType, pattern: str) -> bool:
    try:
        texts.cast(type)
    except pa.ArrowInvalid:
        return False
    return bool(pc.all(pc.match_substring_regex(texts, f"^({pattern})$"), min_count=0).as_py())
