"""The slots that an entry is evaluated on, and the values that its columns have in each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from ingest.mapper.cells import Cells
from ingest.mapper.columns import BatchColumns, Columns
from ingest.mapper.series import Mask, Texts, pairs, spread, texts
from ingest.readers.base import Positions
from mappings.language.values import POSITION, ForEach


@dataclass(frozen=True)
class Binding:
    """What the name of a `for_each` stands for in each slot."""

    loop: ForEach
    items: Columns
    positions: Positions
    """Each slot's item."""


@dataclass(frozen=True)
class Scope:
    columns: BatchColumns
    rows: Positions
    """The position of each slot's row in the batch, ascending."""
    bindings: tuple[Binding, ...] = ()
    whole: bool = False
    """Whether the slots are just the batch's rows."""
    missing: tuple[str, ...] = ()
    """The texts that stand for no value."""

    @classmethod
    def of(cls, columns: BatchColumns, missing: tuple[str, ...] = ()) -> Self:
        return cls(columns, np.arange(len(columns.batch.records)), whole=True, missing=missing)

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, column: str) -> Texts:
        return self.cells(column, numeric=False).values

    def cells(self, column: str, *, numeric: bool = True) -> Cells:
        """Typed numbers are looked for only if the column is to be read as `numeric`."""
        columns: Columns = self.columns
        slots, made = None if self.whole else self.rows, False
        for binding in self.bindings:
            if (rest := binding.loop.reach(column)) is not None:
                columns, column, slots = binding.items, rest, binding.positions
                made = binding.items.records is None or rest[1:] == POSITION
                break
        cells = Cells(columns.get(column), columns.numbers(column) if numeric else None)
        if self.missing and not made:
            cells = cells.take(~cells.values.isin(self.missing).to_numpy())
        if slots is None:
            return cells
        return Cells(
            spread(cells.values, slots), None if cells.numbers is None else spread(cells.numbers, slots)
        )

    def looped(self, loop: ForEach, rows: Positions, items: Columns) -> "Scope":
        """A slot for each item, given with its row."""
        slots = np.arange(len(rows))
        places = texts(pa.array(slots - np.searchsorted(rows, rows) + 1).cast(pa.large_string()), slots)
        items.add({f".{POSITION}": places, f"/{POSITION}": places})
        return self._with(rows, (Binding(loop, items, slots),))

    def _with(self, rows: Positions, bindings: tuple[Binding, ...]) -> "Scope":
        return Scope(self.columns, rows, bindings, missing=self.missing)

    def keep(self, mask: Mask) -> "Scope":
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def take(self, slots: Positions) -> "Scope":
        bindings = tuple(replace(each, positions=each.positions[slots]) for each in self.bindings)
        return self._with(self.rows[slots], bindings)

    def joined(self, other: "Scope") -> tuple["Scope", Positions, Positions]:
        """Every combination of a slot of each from the same row, and which two slots each one is."""
        left, right = pairs(self.rows, other.rows)
        bindings = self.take(left).bindings + other.take(right).bindings
        return self._with(self.rows[left], bindings), left, right
