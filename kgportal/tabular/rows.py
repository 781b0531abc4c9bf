"""A small table, read whole."""

import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from kgportal.tabular.decoding import decode
from kgportal.tabular.delimited import SAMPLE_CHARACTERS, find_dialect, split_rows
from kgportal.tabular.errors import PlaceError, naming
from kgportal.tabular.layout import SAMPLE_ROWS, Layout, Row, column_key, find_layout, is_blank
from kgportal.tabular.workbooks import Workbook, is_workbook


@dataclass(frozen=True)
class Rows:
    header: list[str]
    """The names as written, trimmed. Columns with neither a name nor a value are left out."""
    rows: list[tuple[int, dict[str, str]]]
    """Each row's number, and its untrimmed cells by `column_key`. Blank rows are left out."""
    header_row: int = 0

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def read_rows(
    name: str, data: bytes, *, expected: Collection[str] = (), header_row: int | None = None
) -> Rows:
    """Read delimited text, text pasted from a spreadsheet, or a workbook.

    The `expected` names help to find the header under a title; none has to be there.
    `header_row` 0 says that there is no header: the columns are then `column 1`, `column 2` and so on.
    """
    with naming(name):
        rows = _all_rows(name, data, expected)
        layout = find_layout(rows[:SAMPLE_ROWS], expected, header_row)
        return _under(layout, rows) if layout else Rows([], [])


def _all_rows(name: str, data: bytes, expected: Collection[str]) -> list[Row]:
    if is_workbook(data):
        book = Workbook(io.BytesIO(data))
        sheets = book.filled(expected)
        rows = book.rows(sheets[0]) if sheets else iter(())
    else:
        text = io.StringIO(decode(data), newline=None)
        rows = split_rows(text, find_dialect(name, text.getvalue()[:SAMPLE_CHARACTERS], expected))
    return [row for row in rows if not is_blank(row[1])]


def _under(layout: Layout, rows: list[Row]) -> Rows:
    if repeated := layout.repeated_names():
        raise PlaceError(f"row {layout.row}", f"Several columns are named '{repeated[0]}'.")
    width = len(layout.names)
    body = []
    for number, cells in rows:
        if number > layout.row and not layout.is_repeated_by(cells):
            if misfit := layout.misfit(cells):
                raise PlaceError(f"row {number}", misfit.reason)
            body.append((number, cells + [""] * (width - len(cells))))
    used = [i for i in range(width) if layout.cells[i].strip() or any(cells[i].strip() for _, cells in body)]
    keys = {index: column_key(layout.names[index]) for index in used}
    return Rows(
        [layout.names[index] for index in used],
        [(number, {key: cells[index] for index, key in keys.items()}) for number, cells in body],
        layout.row,
    )
