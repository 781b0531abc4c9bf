"""Batches put aside on disk, for formats that must know all the values before they write the first."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from exchange.exports.context import Reading
from exchange.exports.tables import TEXTS, Batch, Part, Shape
from mappings.models import NAME

_TYPES = {
    "integer": (pa.int64(), r"0|-?[1-9]\d*"),
    "number": (pa.float64(), r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?"),
    "boolean": (pa.bool_(), "true|false"),
    "date": (pa.date32(), r"\d{4}-\d\d-\d\d"),
}
_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


@dataclass(eq=False)
class Column:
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
        return (lists if self.many else pc.list_element(lists, 0)).cast(self.type)


class Piece(NamedTuple):
    rows: pa.Table
    """The columns that all nodes, or all edges, have; `properties` aside."""
    values: dict[Column, pa.ListArray]


class Spool:
    def __init__(self, file: IO[bytes], reading: Reading) -> None:
        self._file, self._reading = file, reading
        self._places: dict[Part, list[tuple[int, int]]] = defaultdict(list)
        self._columns: dict[tuple[str, Shape], Column] = {}
        self._used: dict[Part, set[Column]] = defaultdict(set)
        self.keyed: set[Part] = set()
        """The parts in which an edge has a key."""

    def parts(self, kind: str | None = None) -> list[Part]:
        """Nodes before edges."""
        parts = [part for part in self._places if kind in (None, part.kind)]
        return sorted(parts, key=lambda part: (part.kind != "nodes", part.stem))

    def columns(self, part: Part) -> list[Column]:
        return sorted(self._used[part], key=lambda column: (column.name != NAME, column.name))

    def add(self, batch: Batch) -> None:
        for (part, rows), values in zip(batch.pieces(), batch.values(), strict=True):
            if part.kind == "nodes":
                values.setdefault(NAME, pa.nulls(len(rows), TEXTS))
            elif rows["key"].null_count < len(rows):
                self.keyed.add(part)
            rows = rows.drop_columns("properties")
            for name, lists in sorted(values.items()):
                self._meet(part, name, lists.flatten())
                rows = rows.append_column(f".{name}", lists)
            start = self._file.tell()
            with pa.ipc.new_stream(self._file, rows.schema, options=_OPTIONS) as stream:
                stream.write_table(rows)
            self._places[part].append((start, self._file.tell() - start))

    def pieces(self, part: Part) -> Iterator[Piece]:
        """Once everything has been added."""
        self._reading.tick(f"Writing {part.stem}")
        for start, size in self._places[part]:
            self._file.seek(start)
            table = pa.ipc.open_stream(self._file.read(size)).read_all()
            values = {
                column: table[f".{column.name}"].combine_chunks()
                if f".{column.name}" in table.column_names
                else pa.nulls(len(table), TEXTS)
                for column in self.columns(part)
            }
            yield Piece(table.select([name for name in table.column_names if name[0] != "."]), values)

    def demote(self, column: Column, reason: str) -> None:
        self._reading.notes.append(f"The property '{column.name}' is written as text: {reason}.")
        column.kind = "text"

    def _meet(self, part: Part, name: str, texts: pa.StringArray) -> None:
        shape = part.shapes[name]
        column = self._columns.setdefault((name, shape), Column(name, *shape))
        self._used[part].add(column)
        column.longest = max(column.longest, pc.max(pc.binary_length(texts)).as_py() or 0)
        if column.kind in _TYPES and not _fit(texts, *_TYPES[column.kind]):
            wanted = {"date": "a full date", "integer": "a 64-bit integer"}.get(
                column.kind, f"a {column.kind}"
            )
            self.demote(column, f"not every value is {wanted}")


@contextmanager
def spooling(folder: Path | None, reading: Reading) -> Iterator[Spool]:
    # Beside the export rather than among the temporary files, which may be kept in memory.
    with tempfile.TemporaryFile(dir=folder) as file:
        yield Spool(file, reading)


def _fit(texts: pa.StringArray, type: pa.DataType, pattern: str) -> bool:
    try:
        texts.cast(type)
    except pa.ArrowInvalid:
        return False
    return bool(pc.all(pc.match_substring_regex(texts, f"^({pattern})$"), min_count=0).as_py())
