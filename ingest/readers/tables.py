"""Records under a header, held as Arrow columns."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import chain, islice
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ingest.readers.base import BATCH_SIZE, BadRecord, Batch, Positions, Reading, Records, Remark, batch_of
from kgportal.errors import PortalError
from kgportal.tabular.layout import SAMPLE_ROWS, Layout, Row, column_key, find_layout, is_blank, placeholder

TEXT = pa.large_string()
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)


class Table(Records):
    """Cells are never null, and hold no NUL character."""

    tabular = True

    def __init__(self, names: Sequence[str], cells: Sequence[pa.Array]) -> None:
        self._names = tuple(names)
        self._cells = cells

    @classmethod
    def from_rows(cls, names: Sequence[str], rows: Sequence[Sequence[str]]) -> Self:
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        return cls(names, [pa.array(column, TEXT) for column in columns])

    def __len__(self) -> int:
        return len(self._cells[0]) if self._cells else 0

    def values(self, column: str) -> "pd.Series[str] | None":
        key = column_key(column)
        alike = [index for index, name in enumerate(self._names) if column_key(name) == key]
        if not alike:
            return None
        found = [self._filled(index) for index in alike]
        return found[0] if len(found) == 1 else pd.concat(found).sort_index(kind="stable")

    def _filled(self, index: int) -> "pd.Series[str]":
        cells = self._cells[index]
        filled = pc.not_equal(cells, "")
        positions = np.flatnonzero(filled.to_numpy(zero_copy_only=False))
        return pd.Series(cells if len(positions) == len(cells) else cells.filter(filled), positions, "str")

    def filled(self) -> dict[str, Positions]:
        masks = {name: np.zeros(len(self), dtype=bool) for name in self.columns()}
        for name, cells in zip(self._names, self._cells, strict=True):
            if name in masks:
                blank = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells))
                masks[name] |= ~blank.to_numpy(zero_copy_only=False)
        return {name: np.flatnonzero(mask) for name, mask in masks.items()}

    def ends_in_total(self) -> bool:
        last = [text for cells in self._cells if len(cells) and (text := cells[-1].as_py().strip())]
        return bool(last and _TOTAL.fullmatch(last[0])) and not any(c.isalpha() for c in "".join(last[1:]))

    def columns(self) -> list[str]:
        used = [n for i, n in enumerate(self._names) if n != placeholder(i) or len(self._filled(i))]
        return list(dict.fromkeys(used))

    def contents(self) -> Sequence[bytes]:
        header = blake2b("\0".join(self._names).encode(), digest_size=8).hexdigest()
        joined = pc.binary_join_element_wise(pa.scalar(header, TEXT), *self._cells, pa.scalar("\0", TEXT))
        return joined.cast(pa.large_binary()).to_numpy(zero_copy_only=False).tolist()

    def take(self, positions: Positions) -> "Table":
        return Table(self._names, [cells.take(positions) for cells in self._cells])

    def kind(self) -> Hashable:
        return Table, self._names

    def join(self, others: Sequence[Self]) -> "Table":
        columns = zip(*(table._cells for table in (self, *others)), strict=True)
        return Table(self._names, [pa.concat_arrays(pieces) for pieces in columns])


def noting_total(readings: Iterable[Reading]) -> Iterator[Reading]:
    """Point out a last row that looks like a sum. It stays, since Total is also a name."""
    last = None
    for reading in readings:
        last = reading if isinstance(reading, Batch) else last
        yield reading
    if last and isinstance(last.records, Table) and last.records.ends_in_total():
        advice = "The last row looks like a total, and was read as a record. 'where' can leave it out."
        yield Remark(last.files[-1], int(last.rows[-1]), advice)


class TableBuilder:
    """Finds the header in the first of a file's rows, and turns the rest into batches."""

    def __init__(
        self, file: str, rows: Iterator[Row], expected: Collection[str], header_row: int | None
    ) -> None:
        self.file = file
        filled = (row for row in rows if not is_blank(row[1]))
        self._sample = list(islice(filled, SAMPLE_ROWS + (header_row or 0)))
        layout = find_layout(self._sample, expected, header_row)
        if layout is None:
            raise PortalError("The file is empty: it has not even a header.")
        self.layout: Layout = layout
        self.next_row = self._sample[-1][0] + 1

    def start(self, rows: Iterable[Row] = ()) -> Iterator[Reading]:
        """Everything before `next_row`, and any further rows. Gives a batch even if it is empty."""
        layout = self.layout
        if above := [cells for number, cells in self._sample if number < layout.row]:
            title = " ".join(" ".join(above[0]).split())[:80]
            yield Remark(
                self.file, layout.row, f"This row is the header. The text above it was skipped: {title}"
            )
        for name in layout.repeated_names():
            yield Remark(
                self.file, layout.row, f"Several columns are named '{name}'; it has all their values."
            )
        yield batch_of(Table.from_rows(layout.names, []), self.file, [])
        yield from self.batches(chain((row for row in self._sample if row[0] > layout.row), rows))

    def batches(self, rows: Iterator[Row]) -> Iterator[Reading]:
        layout, width = self.layout, len(self.layout.names)
        while chunk := list(islice(rows, BATCH_SIZE)):
            numbers, kept = [], []
            for number, cells in chunk:
                if is_blank(cells):
                    continue
                if layout.is_repeated_by(cells):
                    yield Remark(self.file, number, "The row repeats the header, and was skipped.")
                    continue
                if misfit := layout.misfit(cells):
                    if not misfit.short:
                        yield BadRecord(self.file, number, misfit.reason)
                        continue
                    lacking = layout.names[len(cells)]
                    yield Remark(self.file, number, f"{misfit.reason} From '{lacking}' on it is empty.")
                numbers.append(number)
                kept.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            self.next_row = chunk[-1][0] + 1
            if kept:
                yield batch_of(Table.from_rows(layout.names, kept), self.file, numbers)
