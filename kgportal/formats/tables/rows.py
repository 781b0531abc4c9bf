"""A small table, read whole."""

import io
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Self

from kgportal.formats.errors import PlaceError, errors_in_file
from kgportal.formats.tables.delimited import Dialect
from kgportal.formats.tables.files import (
    Options,
    choose_sheets,
    encoding_for,
    naming_sheet,
    sheet_table,
    text_table,
)
from kgportal.formats.tables.layout import Headings, Layout, Row, column_key
from kgportal.formats.tables.scanner import Found, Note, Scanner
from kgportal.formats.tables.workbooks import Workbook, is_workbook
from kgportal.formats.text import decode

ENCODING_SETTING = "the option 'encoding'"
"""Every import of a table has it: as a field, a parameter, a flag, or a key of `project.yaml`."""


class SheetRow(int):
    """A row's number in one of several sheets. In a message it reads `3 of sheet 'Places'`."""

    sheet: str

    @classmethod
    def of(cls, number: int, sheet: str) -> Self:
        row = cls(number)
        row.sheet = sheet
        return row

    def __str__(self) -> str:
        return f"{int(self)} of sheet '{self.sheet}'"


@dataclass
class Rows:
    header: list[str] = field(default_factory=list)
    """The names as written, trimmed. Columns with neither a name nor a value are left out."""
    rows: list[tuple[int, dict[str, str]]] = field(default_factory=list)
    """Each row's number, and its untrimmed cells by `column_key`. Blank rows are left out."""
    remarks: list[str] = field(default_factory=list)
    """What a source's run would note of the same file. Every caller shows them."""

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def read_rows(
    name: str,
    data: bytes,
    *,
    expected: Collection[str] | Headings = (),
    encoding: str | None = None,
    exact: bool = False,
) -> Rows:
    """Read delimited text, text pasted from a spreadsheet, or each sheet that has the `expected` columns.

    These also help to find the header under a title; none has to be there. `exact` is for a file that a
    program wrote: its quotes are meant, and a row that ends early has been cut off.
    """
    options = Options(
        expected if isinstance(expected, Headings) else Headings(expected),
        encoding,
        quote='"' if exact else None,
        encoding_setting=None if exact else ENCODING_SETTING,
    )
    collector = _Collector(name, exact)
    with errors_in_file(name):
        if is_workbook(data):
            book = Workbook(io.BytesIO(data))
            sheets, notes = choose_sheets(book, options)
            collector.add(notes)
            for sheet in sheets:
                table, label = sheet_table(book, sheet, options), sheet if len(sheets) > 1 else None
                with naming_sheet(label):
                    collector.add(chain(table.notes, table.scanner.all()), label)
        else:
            with text_table(name, io.BytesIO(data), options) as text:
                collector.add(chain(text.notes, text.scanner.all()))
    return collector.rows()


def read_text(name: str, data: bytes, encoding: str | None = None) -> tuple[str, list[str]]:
    """A table's text and the remarks on its encoding, for a format that leaves no layout to find."""
    with errors_in_file(name):
        encoding, notes = encoding_for(io.BytesIO(data), encoding, ENCODING_SETTING)
        return decode(data, encoding, setting=ENCODING_SETTING), [f"{name}: {note.reason}" for note in notes]


def scan_rows(name: str, rows: list[Row], delimiter: str) -> Rows:
    """`read_rows` for the rows that such a format's reader has split. The first is the header."""
    collector = _Collector(name, exact=False)
    with errors_in_file(name):
        collector.add(Scanner(rows.__iter__, Headings(), rows[0][0], doubted=Dialect(delimiter)).all())
    return collector.rows()


class _Collector:
    """Gathers `Rows`. Such a table is imported whole or not at all, so one bad row refuses the file."""

    MOST_REMARKS = 50

    def __init__(self, name: str, exact: bool) -> None:
        self._name = name
        self._refused = ("bad row", "short row") if exact else ("bad row",)
        self._names: dict[str, str] = {}
        self._used: set[str] = set()
        self._found = Rows()

    def add(self, found: Iterable[Found], sheet: str | None = None) -> None:
        keys: list[str] = []
        for each in found:
            if isinstance(each, Layout):
                if repeated := each.repeated_names():
                    raise PlaceError(f"row {each.row}", f"Several columns are named '{repeated[0]}'.")
                keys = [column_key(name) for name in each.names]
                for key, name in zip(keys, each.names, strict=True):
                    self._names.setdefault(key, name)
                self._used |= each.columns
            elif isinstance(each, Note):
                if each.kind in self._refused:
                    raise PlaceError(f"row {each.row}", each.reason)
                place = "" if each.row is None else f", row {_numbered(each.row, sheet)}"
                self._found.remarks.append(f"{self._name}{place}: {each.reason}")
            else:
                cells = dict(zip(keys, map(str, each[1]), strict=True))
                self._found.rows.append((_numbered(each[0], sheet), cells))

    def rows(self) -> Rows:
        rows, remarks = self._found.rows, self._found.remarks
        keys = [
            key for key in self._names if key in self._used or any(c.get(key, "").strip() for _, c in rows)
        ]
        if len(remarks) > self.MOST_REMARKS:
            remarks[self.MOST_REMARKS :] = [
                f"{self._name}: {len(remarks) - self.MOST_REMARKS:,} more remarks."
            ]
        return Rows(
            [self._names[key] for key in keys],
            [(number, {key: cells.get(key, "") for key in keys}) for number, cells in rows],
            remarks,
        )


def _numbered(number: int, sheet: str | None) -> int:
    return number if sheet is None else SheetRow.of(number, sheet)
