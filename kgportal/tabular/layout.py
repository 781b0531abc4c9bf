"""Where a table's header is, and whether a row fits under it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kgportal.errors import PortalError
from kgportal.text import clean
from kgportal.wording import counted

Row = tuple[int, list[str]]
"""The number that a spreadsheet would show, and the cells."""

SAMPLE_ROWS = 300
_FIGURE = re.compile(r"[-+]?\d[\d.,:/ -]*")


def column_key(name: str) -> str:
    """What the spellings of one header share."""
    return " ".join(clean(name.replace("\ufeff", "").replace("\u200b", "").casefold()).split())


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def placeholder(index: int) -> str:
    """The name of a column that has none."""
    return f"column {index + 1}"


class Misfit(NamedTuple):
    reason: str
    short: bool = False
    """Whether the row only ends early, as it does when a program leaves out trailing empty cells."""


@dataclass(frozen=True)
class Layout:
    row: int
    """The header's row; 0 if there is none."""
    cells: tuple[str, ...]
    trailing: int = 0
    """How many delimiters most rows end with, beyond the header's."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(clean(cell) or placeholder(index) for index, cell in enumerate(self.cells))

    @cached_property
    def _keys(self) -> list[str]:
        return [column_key(cell) for cell in self.cells]

    @cached_property
    def _named(self) -> int:
        return _extent(self.cells) or len(self.cells)

    def misfit(self, cells: Sequence[str]) -> Misfit | None:
        width, count = len(self.cells), len(cells)
        # Even an empty extra cell counts: a stray delimiter pushes an empty last cell out too.
        if self._named <= count <= width or (count == width + self.trailing and is_blank(cells[width:])):
            return None
        counts = f"The row has {counted(count, 'cell')}, but the header has {width}."
        if count > width:
            return Misfit(f"{counts} Put quotes around a value that holds the delimiter.")
        if count == 1 and self._named > 2:
            return Misfit(f"{counts} It may be a note, or use another delimiter.")
        return Misfit(counts, short=True)

    def is_repeated_by(self, cells: Sequence[str]) -> bool:
        """Whether this is the header again, as in files that were pasted together."""
        return (
            len(cells) == len(self.cells) > 1
            and column_key(cells[-1]) == self._keys[-1]
            and [column_key(cell) for cell in cells] == self._keys
        )

    def repeated_names(self) -> list[str]:
        counts = Counter(self._keys)
        return [key for key, count in counts.items() if key and count > 1]


def find_layout(
    sample: Sequence[Row], expected: Collection[str] = (), header_row: int | None = None
) -> Layout | None:
    """The layout of a table that starts with these rows; None if they are all blank."""
    rows = [row for row in sample if not is_blank(row[1])]
    if not rows:
        return None
    if header_row == 0:
        return Layout(0, ("",) * _usual([len(cells) for _, cells in rows]))
    if header_row is None:
        header_row, header = _by_names(rows, expected) or _by_shape(rows)
    elif not (header := dict(rows).get(header_row, [])):
        raise PortalError(f"Row {header_row} is empty, so it cannot be the header. Check read.header_row.")
    below = [cells for number, cells in rows if number > header_row]
    extra = _usual([len(cells) for cells in below]) - len(header)
    trails = extra > 0 and all(
        is_blank(cells[len(header) :]) for cells in below if len(cells) <= len(header) + extra
    )
    return Layout(header_row, tuple(header), extra if trails else 0)


def count_expected(cells: Sequence[str], expected: Collection[str]) -> int:
    return len({column_key(name) for name in expected}.intersection(map(column_key, cells)))


def _by_names(rows: Sequence[Row], expected: Collection[str]) -> Row | None:
    """The first row that has the most expected names, unless one lone name could be a title or a value."""
    if not expected:
        return None
    keys = {column_key(name) for name in expected}
    counts = [len(keys.intersection(map(column_key, cells))) for _, cells in rows]
    most = max(counts)
    best = [row for row, count in zip(rows, counts, strict=True) if count == most]
    if most == 1 and (shaped := _by_shape(rows)) in best:
        return shaped
    return best[0] if most > 1 or most == len(keys) else None


def _by_shape(rows: Sequence[Row]) -> Row:
    """The first row that spans the table, which a title does not."""
    rows = [row for row in rows if not (row[1][0].startswith("#") and _filled(row[1]) == 1)] or rows
    extent = _usual([_extent(cells) for _, cells in rows])
    filled = _usual([_filled(cells) for _, cells in rows])
    broad = [
        row
        for row in rows
        if _filled(row[1]) * 2 > filled or (_extent(row[1]) >= extent > filled - 1 and len(row[1]) == 2)
    ]
    spanning = next((row for row in broad if _extent(row[1]) >= extent), broad[0])
    # Rows of figures under a narrower row of words are data with too many cells, not a header.
    if _has_figures(spanning[1]):
        return next((row for row in broad if row[0] < spanning[0] and not _has_figures(row[1])), spanning)
    return spanning


def _usual(sizes: Sequence[int]) -> int:
    counts = Counter(sizes)
    return max(counts, key=lambda size: (counts[size], size), default=0)


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _extent(cells: Sequence[str]) -> int:
    return max((index for index, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _has_figures(cells: Sequence[str]) -> bool:
    return any(_FIGURE.fullmatch(cell.strip()) for cell in cells)
