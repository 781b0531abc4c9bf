"""The rows that an entry is evaluated on: records, or the items that `for_each` finds in them."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Self

import numpy as np
import pyarrow as pa

from ingest.mapper.cells import Cells
from ingest.mapper.series import Mask, Texts, cleaned, numbered, pairs, rows_of, spread, texts
from ingest.readers.base import Batch, Positions, Records
from mappings.language.values import POSITION, ForEach

PLACE_COLUMNS = ("_path", "_stem", "_row")


class Columns:
    """The clean values of some records, each column read once."""

    def __init__(self, records: Records | None, known: dict[str, Cells] | None = None) -> None:
        self.records = records
        self._read: dict[str, Texts | None] = {name: each.values for name, each in (known or {}).items()}
        self._numbers = {name: each.numbers for name, each in (known or {}).items()}

    def find(self, column: str) -> Texts | None:
        """None if no record has the column."""
        if column not in self._read:
            values = self._fetch(column)
            self._read[column] = None if values is None else cleaned(values)
        return self._read[column]

    def add(self, columns: dict[str, Texts]) -> None:
        self._read |= columns
        self._numbers |= dict.fromkeys(columns)

    def get(self, column: str) -> Texts:
        values = self.find(column)
        return texts() if values is None else values

    def numbers(self, column: str) -> Texts | None:
        """Beside each of the column's values its typed number, or empty text; None if it has none."""
        if column not in self._numbers:
            found = (
                self.records.numbers(column) if self.records and column.strip() not in PLACE_COLUMNS else None
            )
            if found is not None and len(found) != len(self.get(column)):
                written = self._fetch(column)
                found = None if written is None else found.iloc[rows_of(cleaned(numbered(written)))]
            self._numbers[column] = None if found is None else found.fillna("")
        return self._numbers[column]

    def _fetch(self, column: str) -> Texts | None:
        return None if self.records is None else self.records.values(column)


class BatchColumns(Columns):
    def __init__(self, batch: Batch) -> None:
        super().__init__(batch.records)
        self.batch = batch

    def _fetch(self, column: str) -> Texts | None:
        everyone = np.arange(len(self.batch.records))
        match column.strip():
            case "_path":
                return texts(list(self.batch.files), everyone)
            case "_stem":
                stems = {name: PurePosixPath(name.removesuffix(".gz")).stem for name in set(self.batch.files)}
                return texts([stems[name] for name in self.batch.files], everyone)
            case "_row":
                return texts(self.batch.places(), everyone)
        return super()._fetch(column)


@dataclass(frozen=True)
class Binding:
    loop: ForEach
    items: Columns
    positions: Positions
    """Each row's item."""


@dataclass(frozen=True)
class Scope:
    columns: BatchColumns
    records: Positions
    """Each row's record, ascending."""
    bindings: tuple[Binding, ...] = ()
    whole: bool = False
    """Whether the rows are just the batch's records."""
    missing: tuple[str, ...] = ()
    """The texts that stand for no value."""

    @classmethod
    def of(cls, columns: BatchColumns, missing: tuple[str, ...] = ()) -> Self:
        return cls(columns, np.arange(len(columns.batch.records)), whole=True, missing=missing)

    def __len__(self) -> int:
        return len(self.records)

    def values(self, column: str) -> Texts:
        return self.cells(column, numeric=False).values

    def cells(self, column: str, *, numeric: bool = True) -> Cells:
        """Typed numbers are looked for only if the column is to be read as `numeric`."""
        columns: Columns = self.columns
        rows, made = None if self.whole else self.records, False
        for binding in self.bindings:
            if (rest := binding.loop.reach(column)) is not None:
                columns, column, rows = binding.items, rest, binding.positions
                made = binding.items.records is None or rest[1:] == POSITION
                break
        cells = Cells(columns.get(column), columns.numbers(column) if numeric else None)
        if self.missing and not made:
            cells = cells.take(~cells.values.isin(self.missing).to_numpy())
        if rows is None:
            return cells
        return Cells(
            spread(cells.values, rows), None if cells.numbers is None else spread(cells.numbers, rows)
        )

    def looped(self, loop: ForEach, records: Positions, items: Columns) -> "Scope":
        """A row for each item, given with its record."""
        rows = np.arange(len(records))
        places = texts(pa.array(rows - np.searchsorted(records, records) + 1).cast(pa.large_string()), rows)
        items.add({f".{POSITION}": places, f"/{POSITION}": places})
        return self._with(records, (Binding(loop, items, rows),))

    def _with(self, records: Positions, bindings: tuple[Binding, ...]) -> "Scope":
        return Scope(self.columns, records, bindings, missing=self.missing)

    def keep(self, mask: Mask) -> "Scope":
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def take(self, rows: Positions) -> "Scope":
        bindings = tuple(replace(each, positions=each.positions[rows]) for each in self.bindings)
        return self._with(self.records[rows], bindings)

    def joined(self, other: "Scope") -> tuple["Scope", Positions, Positions]:
        """Every combination of a row of each from the same record, and which two rows each one is."""
        left, right = pairs(self.records, other.records)
        bindings = self.take(left).bindings + other.take(right).bindings
        return self._with(self.records[left], bindings), left, right
