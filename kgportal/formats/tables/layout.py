"""Where a table's header is, and whether a row fits under it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError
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


@dataclass(frozen=True)
class Headings:
    """The columns that a caller looks for, by which the header, the delimiter and the sheets are found."""

    names: Collection[str] = ()
    enough: Callable[[set[Hashable]], bool] | None = None
    """Whether columns with these meanings make a table, where some are optional. By default, all must be."""
    meaning: Callable[[str], Hashable] | None = None
    """What a heading stands for, or None. By default its `column_key`, if that is one of the names'."""

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(column_key, self.names))

    def among(self, cells: Sequence[str]) -> set[Hashable]:
        if self.meaning:
            return {self.meaning(clean(cell)) for cell in cells} - {None}
        return {key for key in map(column_key, cells) if key in self._keys} if self._keys else set()

    def cover(self, cells: Sequence[str]) -> bool:
        """Whether each cell is blank, or a known heading."""
        return all(self.among([cell]) for cell in cells if cell.strip())

    def suffice(self, cells: Sequence[str]) -> bool:
        found = self.among(cells)
        return self.enough(found) if self.enough else bool(found) and found == self._keys


class Misfit(NamedTuple):
    reason: str
    short: bool = False
    """Whether the row only ends early, as it does when a program leaves out trailing empty cells."""


@dataclass(frozen=True)
class Layout:
    """A table's header: where it is, and its cells."""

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
    def columns(self) -> frozenset[str]:
        """The keys of the columns that have a name."""
        return frozenset(self._keys) - {""}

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

    def is_echoed_by(self, cells: Sequence[str]) -> bool:
        """Whether the row may be another header: it consists of this one's names, or has most of them."""
        # A cheap test first, since this runs for every row.
        if sum(cell.strip().lower() in self.spellings for cell in cells) < self.fewest_echoes:
            return False
        keys = [key for key in map(column_key, cells) if key]
        shared = len(self.columns.intersection(keys))
        # Other figures mark a record, except under a header that has years or the like beside its words.
        words = sum(not has_figures([key]) for key in self.columns.intersection(keys))
        if has_figures(_others(cells, self.columns)) and not (words > 1 and has_figures(self.cells)):
            return False
        is_distinct = len(set(keys)) == len(keys)
        return shared > 1 and is_distinct and (shared == len(keys) or shared * 2 > len(self.columns))

    def is_joined_in(self, cells: Sequence[str]) -> bool:
        """Whether the row is this header written with another delimiter, so that it makes one cell."""
        if len(cells) != 1 or len(self.columns) < 2:
            return False
        return {column_key(name.strip('" ')) for name in re.split("[,;\t|]", cells[0])} == self.columns

    @cached_property
    def fewest_echoes(self) -> int:
        """How many of a row's cells must be among the `spellings` for it to be a header."""
        return 1 if len(self.columns) < 3 else 2

    @cached_property
    def spellings(self) -> frozenset[str]:
        """The names, trimmed and in lower case."""
        return (self.columns | {cell.strip().lower() for cell in self.cells}) - {""}

    def repeated_names(self) -> list[str]:
        counts = Counter(self._keys)
        return [key for key, count in counts.items() if key and count > 1]


def find_layout(
    sample: Sequence[Row],
    headings: Headings,
    header_row: int | None = None,
    grouping_rows: Collection[int] = (),
) -> Layout | None:
    """The layout of a table that starts with these rows; None if they are all blank."""
    rows = [row for row in sample if not is_blank(row[1])]
    if not rows:
        return None
    if header_row == 0:
        return Layout(0, ("",) * _usual([len(cells) for _, cells in rows]))
    if header_row is None:
        found = (_by_need if headings.enough else _by_names)(rows, headings)
        header_row, header = _first_header(rows, found) if found else _by_shape_alone(rows, grouping_rows)
    elif not (header := dict(rows).get(header_row, [])):
        raise PortalError(f"Row {header_row} is empty, so it cannot be the header. Check read.header_row.")
    below = [cells for number, cells in rows if number > header_row]
    extra = _usual([len(cells) for cells in below]) - len(header)
    trails = extra > 0 and all(
        is_blank(cells[len(header) :]) for cells in below if len(cells) <= len(header) + extra
    )
    return Layout(header_row, tuple(header), extra if trails else 0)


def _by_names(rows: Sequence[Row], headings: Headings) -> Row | None:
    """The first row that has the most expected names, unless one lone name could be a title or a value."""
    counts = [len(headings.among(cells)) for _, cells in rows]
    if not (most := max(counts)):
        return None
    best = [row for row, count in zip(rows, counts, strict=True) if count == most]
    if most == 1:
        shaped = _by_shape(rows)
        return shaped if shaped in best else best[0] if headings.suffice(best[0][1]) else None
    return best[0]


def _by_shape_alone(rows: Sequence[Row], grouping_rows: Collection[int]) -> Row:
    found = _first_header(rows, _by_shape(rows))
    below = dict(rows).get(found[0] + 1, [])
    is_grouping = found[0] in grouping_rows and _filled(below) > _filled(found[1]) and not has_figures(below)
    return (found[0] + 1, below) if is_grouping else found


def _first_header(rows: Sequence[Row], found: Row) -> Row:
    """Where a header further down only adds columns, the table starts at the first."""
    columns = Layout(0, tuple(found[1])).columns
    above = (row for row in rows if row[0] < found[0] and _filled(row[1]) > 1)
    return next((row for row in above if Layout(0, tuple(row[1])).columns <= columns), found)


def _by_need(rows: Sequence[Row], headings: Headings) -> Row | None:
    """The first row that has enough columns, unless it is a title such as `Name: Places` above a better one.

    A data row further down may consist of words such as `term` and `label`, and still is no header.
    """
    fitting = [index for index, (_, cells) in enumerate(rows) if headings.suffice(cells)]
    if not fitting:
        return _by_names(rows, headings)
    first = rows[fitting[0]]
    known, filled = len(headings.among(first[1])), _filled(first[1])
    for index in fitting[1:]:
        number, cells = rows[index]
        found = len(headings.among(cells))
        if found > known and all(_filled(above) < _filled(cells) for _, above in rows[:index]):
            return rows[index]
        if known == 1 and filled == 2 and 1 < found == _filled(cells):
            if rows[index - 1][0] < number - 1:
                return rows[index]
            if number == first[0] + 1:
                raise PlaceError(
                    f"row {number}",
                    f"Both this row and row {first[0]} could be the header. Delete any title, or any column "
                    "that is not to be read.",
                )
    return first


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
    if has_figures(spanning[1]):
        return next((row for row in broad if row[0] < spanning[0] and not has_figures(row[1])), spanning)
    return spanning


def _usual(sizes: Sequence[int]) -> int:
    counts = Counter(sizes)
    return max(counts, key=lambda size: (counts[size], size), default=0)


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _extent(cells: Sequence[str]) -> int:
    return max((index for index, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _others(cells: Sequence[str], keys: Collection[str]) -> list[str]:
    return [cell for cell in cells if column_key(cell) not in keys]


def has_figures(cells: Sequence[str]) -> bool:
    return any(_FIGURE.fullmatch(cell.strip()) for cell in cells)
