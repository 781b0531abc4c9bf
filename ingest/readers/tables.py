"""Rows under a header, held as Arrow columns."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ingest.readers.base import (
    BATCH_SIZE,
    BadRecord,
    Batch,
    Positions,
    Reader,
    Reading,
    Records,
    Remark,
    batch_of,
)
from kgportal.columnar.arrays import in_one_piece
from kgportal.formats.tables.cells import Number
from kgportal.formats.tables.files import Options
from kgportal.formats.tables.layout import Headings, Layout, Row, column_key, placeholder
from kgportal.formats.tables.scanner import Found, Note

TEXT = pa.large_string()


class Table(Records):
    """Cells are never null, and hold no NUL character.

    `numbers` has, by a column's place, the true value of each cell that is a typed number, else null.
    `unread` names further columns that the file has.
    """

    tabular = True

    def __init__(
        self,
        names: Sequence[str],
        cells: Sequence[pa.Array],
        numbers: Mapping[int, pa.Array] | None = None,
        unread: Sequence[str] = (),
    ) -> None:
        self._names = tuple(names)
        self._cells = cells
        self._numbers = numbers or {}
        self._unread = tuple(unread)

    @classmethod
    def from_rows(cls, names: Sequence[str], rows: Sequence[Sequence[str]]) -> Self:
        """A cell that is a `Number` counts as a typed number."""
        columns = list(zip(*rows, strict=True)) if rows else [()] * len(names)
        numbers = {
            index: found for index, found in enumerate(map(_true_values, columns)) if found is not None
        }
        return cls(names, [pa.array(column, TEXT) for column in columns], numbers)

    def plain(self) -> Any:
        """Its content in Python's own types, for `from_plain`."""
        arrays = [*self._cells, *self._numbers.values()]
        table, stream = pa.table(arrays, list(map(str, range(len(arrays))))), pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
        return self._names, list(self._numbers), self._unread, stream.getvalue().to_pybytes()

    @classmethod
    def from_plain(cls, plain: Any) -> Self:
        names, numbered, unread, stream = plain
        arrays = list(map(in_one_piece, pa.ipc.open_stream(stream).read_all().columns))
        return cls(
            names, arrays[: len(names)], dict(zip(numbered, arrays[len(names) :], strict=True)), unread
        )

    def __len__(self) -> int:
        return len(self._cells[0]) if self._cells else 0

    def values(self, column: str) -> "pd.Series[str] | None":
        places = self._places(column)
        return _in_order([self._filled(index, self._cells[index]) for index in places]) if places else None

    def numbers(self, column: str) -> "pd.Series[str] | None":
        places = self._places(column) if self._numbers else []
        if self._numbers.keys().isdisjoint(places):
            return None
        return _in_order([self._filled(index, self._numbers_in(index)) for index in places])

    def _places(self, column: str) -> list[int]:
        key = column_key(column)
        return [index for index, name in enumerate(self._names) if column_key(name) == key]

    def _numbers_in(self, index: int) -> pa.Array:
        return self._numbers[index] if index in self._numbers else pa.nulls(len(self), TEXT)

    def _filled(self, index: int, cells: pa.Array) -> "pd.Series[str]":
        """Those of `cells` at which the column is not empty."""
        filled = pc.not_equal(self._cells[index], "")
        positions = np.flatnonzero(filled.to_numpy(zero_copy_only=False))
        return pd.Series(cells if len(positions) == len(cells) else cells.filter(filled), positions, "str")

    def filled(self) -> dict[str, Positions]:
        masks = {name: np.zeros(len(self), dtype=bool) for name in self._read_columns()}
        for name, cells in zip(self._names, self._cells, strict=True):
            if name in masks:
                blank = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells))
                masks[name] |= ~blank.to_numpy(zero_copy_only=False)
        return {name: np.flatnonzero(mask) for name, mask in masks.items()}

    def columns(self) -> list[str]:
        return [*self._read_columns(), *self._unread]

    def _read_columns(self) -> list[str]:
        named = enumerate(self._names)
        used = [name for i, name in named if name != placeholder(i) or len(self._filled(i, self._cells[i]))]
        return list(dict.fromkeys(used))

    def contents(self) -> Sequence[bytes]:
        header = blake2b("\0".join(self._names).encode(), digest_size=8).hexdigest()
        joined = pc.binary_join_element_wise(pa.scalar(header, TEXT), *self._cells, pa.scalar("\0", TEXT))
        # A number may change beyond the digits that it shows. Other rows' cells must not bear on the result.
        for index, numbers in sorted(self._numbers.items()):
            mark = pa.scalar(f"\0{index}:", TEXT)
            joined = pc.coalesce(pc.binary_join_element_wise(joined, numbers, mark), joined)
        return joined.cast(pa.large_binary()).to_numpy(zero_copy_only=False).tolist()

    def contents_of(self, columns: Collection[str]) -> Sequence[bytes]:
        used = [index for column in sorted(columns) for index in self._places(column)]
        numbers = {place: self._numbers[index] for place, index in enumerate(used) if index in self._numbers}
        narrow = Table(
            [self._names[index] for index in used], [self._cells[index] for index in used], numbers
        )
        return narrow.contents() if used else self.contents()

    def take(self, positions: Positions) -> "Table":
        numbers = {index: each.take(positions) for index, each in self._numbers.items()}
        return Table(self._names, [cells.take(positions) for cells in self._cells], numbers, self._unread)

    @property
    def nbytes(self) -> int:
        return sum(cells.nbytes for cells in self._cells)

    def kind(self) -> Hashable | None:
        return (Table, self._names, self._unread)

    def join(self, others: Sequence[Self]) -> "Table":
        tables = (self, *others)
        columns = zip(*(table._cells for table in tables), strict=True)
        numbers = {
            index: pa.concat_arrays([table._numbers_in(index) for table in tables])
            for index in {index for table in tables for index in table._numbers}
        }
        return Table(self._names, [pa.concat_arrays(pieces) for pieces in columns], numbers, self._unread)


def _in_order(found: "list[pd.Series[str]]") -> "pd.Series[str]":
    return found[0] if len(found) == 1 else pd.concat(found).sort_index(kind="stable")


def options_of(reader: Reader) -> Options:
    spec = reader.spec
    return Options(
        Headings(reader.expected),
        spec.encoding,
        spec.delimiter,
        spec.quote,
        spec.sheet,
        spec.header_row,
        spec.decimal,
    )


def readings_of(file: str, found: Iterable[Found], names: Sequence[str] = ()) -> Iterator[Reading]:
    """What a scanner finds, with its rows in batches. Each header gives a batch, even an empty one."""
    rows: list[Row] = []

    def batch() -> Iterator[Batch]:
        if rows:
            numbers, cells = zip(*rows, strict=True)
            rows.clear()
            yield batch_of(Table.from_rows(names, cells), file, numbers)

    for each in found:
        if isinstance(each, Note):
            is_bad = each.kind == "bad row"
            yield (
                BadRecord(file, each.row or 0, each.reason) if is_bad else Remark(file, each.row, each.reason)
            )
        elif isinstance(each, Layout):
            yield from batch()
            names = each.names
            for name in each.repeated_names():
                yield Remark(file, each.row, f"Several columns are named '{name}'; it has all their values.")
            yield batch_of(Table.from_rows(names, []), file, [])
        else:
            rows.append(each)
            if len(rows) == BATCH_SIZE:
                yield from batch()
    yield from batch()


def _true_values(cells: Sequence[str]) -> pa.Array | None:
    if Number not in set(map(type, cells)):
        return None
    return pa.array([cell.value if isinstance(cell, Number) else None for cell in cells], TEXT)
