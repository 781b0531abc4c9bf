"""Separating a table's data rows from titles, headers, totals and rows that do not fit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from typing import Literal, NamedTuple

from kgportal.formats.errors import PlaceError
from kgportal.formats.tables.annotations import gives_units, is_footnote
from kgportal.formats.tables.cells import Sheet
from kgportal.formats.tables.delimited import HIDDEN_CELLS, Dialect, QuoteError, hides_cells
from kgportal.formats.tables.layout import SAMPLE_ROWS, Headings, Layout, Row, find_layout, is_blank
from kgportal.formats.tables.totals import is_total_of, looks_like_total


class Note(NamedTuple):
    row: int | None
    reason: str
    kind: Literal["remark", "short row", "bad row"] = "remark"
    """A short row is still given. A bad row is not."""


Found = Row | Layout | Note
"""A data row, with a cell for each name of the latest layout; a layout; or something to tell."""


@dataclass
class Scanner:
    """Goes through one table: a delimited file, or a sheet."""

    rows: Callable[[], Iterator[Row]]
    """Starts from the first row, each time that it is called."""
    headings: Headings
    header_row: int | None = None
    sheet: Sheet | None = None
    doubted: Dialect | None = None
    """The dialect, unless its quotes are known to be meant."""

    def __post_init__(self) -> None:
        self.layout = Layout(0, ())
        self.next_row = 1
        self._first_row = 1
        self._total: Row | None = None
        self._after_gap = 0
        """The row after the latest blank row or footnote."""
        self._merges = self.sheet.merges if self.sheet else []
        self._merged_widths = {merge.top: merge.width for merge in self._merges if merge.column == 0}

    def all(self) -> Iterator[Found]:
        rows = self.rows()
        return chain(self.start(rows), self.scan(rows), self.finish())

    def start(self, rows: Iterator[Row]) -> Iterator[Found]:
        """Find the header in the first of the rows, and scan those. Gives nothing if all are blank."""
        filled = (row for row in rows if not is_blank(row[1]))
        sample = list(islice(filled, SAMPLE_ROWS + (self.header_row or 0)))
        grouping = self.sheet.grouping_rows if self.sheet else ()
        if (layout := find_layout(sample, self.headings, self.header_row, grouping)) is None:
            return
        if above := [cells for number, cells in sample if number < layout.row]:
            title = " ".join(" ".join(above[0]).split())[:80]
            yield Note(layout.row, f"This row is the header. The text above it was skipped: {title}")
        self.layout = layout
        for row in takewhile(lambda row: row[0] < layout.row, sample):
            self._check_delimiter(*row)
        yield layout
        last = max((merge.bottom for merge in self._merges if merge.top == layout.row), default=layout.row)
        if last > layout.row:
            yield Note(last, "The header's merged cells reach this row, so it was skipped.")
        body = [row for row in sample if row[0] > last]
        if layout.row and body and gives_units(body[0][1], [cells for _, cells in body[1:]]):
            last = body.pop(0)[0]
            yield Note(last, "The row gives the units of the columns, and was skipped.")
        self._first_row = self.next_row = last + 1
        yield from self.scan(body)
        self.next_row = sample[-1][0] + 1

    def scan(self, rows: Iterable[Row]) -> Iterator[Found]:
        for number, cells in rows:
            after_gap = number > self._first_row and (number > self.next_row or number == self._after_gap)
            self.next_row = number + 1
            if is_blank(cells):
                self._after_gap = number + 1
                continue
            if self._is_annotation(number, cells, after_gap=after_gap):
                self._after_gap = number + 1
                text = " ".join(cells[0].split())[:80]
                yield Note(number, f"The row is a note or a heading, and was skipped: {text}")
                continue
            self._check_delimiter(number, cells)
            if self._total:
                yield from self._data_row(*self._total)
                self._total = None
            if self.doubted and hides_cells(cells, len(self.layout.cells), self.doubted):
                raise QuoteError(f"row {number}", HIDDEN_CELLS)
            if self.layout.is_repeated_by(cells):
                yield Note(number, "The row repeats the header, and was skipped.")
            elif self.layout.is_echoed_by(cells) and (layout := self._next_header(number, cells)):
                yield Note(number, "This row is another header. Its columns apply from here on.")
                self.layout = layout
                yield layout
            elif looks_like_total(cells):
                self._total = number, cells
            else:
                yield from self._data_row(number, cells)

    @property
    def is_waiting(self) -> bool:
        """Whether a row is held back until it is known to be the last."""
        return self._total is not None

    def finish(self) -> Iterator[Found]:
        if not self._total:
            return
        number, cells = self._total
        earlier = takewhile(lambda row: row[0] < number, self.rows())
        above = (each for row, each in earlier if row >= self._first_row and not is_blank(each))
        has_formula = self.sheet is not None and any(row == number for row, _ in self.sheet.valueless)
        if has_formula or is_total_of(cells, above):
            yield Note(number, "The last row is the total of those above it, and was skipped.")
        else:
            yield Note(number, "The last row is no total of those above it, so it was read like them.")
            yield from self._data_row(number, cells)

    def _is_annotation(self, number: int, cells: Sequence[str], *, after_gap: bool) -> bool:
        """Whether the row is a footnote, or one cell merged across the table as a section's heading is."""
        width = len(self.layout.columns)
        if self._merged_widths.get(number, 0) >= width > 2 and is_blank(cells[1:]):
            return True
        # A lone cell that does not fit is rejected instead, since it may be a record that was cut off.
        is_lone = len(cells) == 1 and width > 2
        return width > 1 and not is_lone and is_footnote(cells, after_gap=after_gap)

    def _check_delimiter(self, number: int, cells: Sequence[str]) -> None:
        if self.layout.is_joined_in(cells):
            raise PlaceError(
                f"row {number}",
                f"The row is the header of row {self.layout.row} with another delimiter. Give both parts "
                "of the table the same delimiter, or each a file of its own.",
            )

    def _next_header(self, number: int, cells: Sequence[str]) -> Layout | None:
        """The layout that a row made of the header's names begins. None if it is a data row."""
        old, new = self.layout, Layout(number, tuple(cells))
        # A data row may lack values, but not cells.
        is_narrower = new.columns < old.columns and len(cells) == len(new.columns)
        if new.columns >= old.columns or is_narrower:
            return replace(new, trailing=old.trailing)
        if self.header_row is not None:
            return None
        raise PlaceError(
            f"row {number}",
            f"The row has names of the header in row {old.row}, but not the same ones. If it begins another "
            "table, give that the same columns or a file of its own. If it is a data row of a source, set "
            f"read.header_row to {old.row}.",
        )

    def _data_row(self, number: int, cells: list[str]) -> Iterator[Found]:
        layout, width = self.layout, len(self.layout.cells)
        if misfit := layout.misfit(cells):
            if not misfit.short:
                yield Note(number, misfit.reason, "bad row")
                return
            yield Note(
                number, f"{misfit.reason} From '{layout.names[len(cells)]}' on it is empty.", "short row"
            )
        yield number, cells if len(cells) == width else (cells + [""] * width)[:width]
