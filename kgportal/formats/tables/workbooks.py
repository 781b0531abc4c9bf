"""The sheets of XLSX, XLSB, XLS and ODS files, as rows of text."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, Protocol
from zipfile import BadZipFile, ZipFile

from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.tables.cells import Merge, Number, Sheet
from kgportal.formats.tables.layout import (
    SAMPLE_ROWS,
    Headings,
    Layout,
    Row,
    column_key,
    find_layout,
    is_blank,
)
from kgportal.formats.tables.limits import check_archive

_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def is_workbook(start: bytes) -> bool:
    """Judged by the first bytes, since exports named `.xls` are often text, and the reverse."""
    return start.startswith((_ZIP, _COMPOUND_FILE))


class _Book(Protocol):
    names: list[str]
    visible: dict[str, bool]
    """By the name of each sheet that holds cells, which a chart does not."""
    damage: tuple[type[Exception], ...]
    """What the format's parser raises for a broken file."""

    def sheet(self, name: str) -> Sheet: ...


class Workbook:
    def __init__(self, stream: BinaryIO) -> None:
        self._book = _opened(stream.read())
        self._last: tuple[str, Sheet] | None = None

    def is_visible(self, name: str) -> bool:
        return self._book.visible[name]

    def named(self, wanted: str) -> str:
        """The sheet with this name, else with this number from 1."""
        names = self._book.names
        known = {str(number): name for number, name in enumerate(names, 1)}
        known |= {column_key(name): name for name in names}
        if column_key(wanted) not in known:
            raise PortalError(
                f"read.sheet: There is no sheet '{wanted}', only {', '.join(map(repr, names))}."
                + did_you_mean(wanted, names)
            )
        return known[column_key(wanted)]

    def layouts(self, headings: Headings, header_row: int | None = None) -> dict[str, Layout]:
        """Of the sheets that are not empty, the likeliest table first: a cover sheet comes after the data."""
        found = {}
        for name in self._book.visible:
            sample = list(islice(self.rows(name), SAMPLE_ROWS + (header_row or 0)))
            has_header = not header_row or any(number == header_row for number, _ in sample)
            grouping = self.sheet(name).grouping_rows
            if layout := find_layout(sample, headings, header_row if has_header else None, grouping):
                found[name] = layout

        def merit(name: str) -> tuple[int, bool, bool, bool]:
            cells = found[name].cells
            return len(headings.among(cells)), self.is_visible(name), headings.cover(cells), len(cells) > 1

        return {name: found[name] for name in sorted(found, key=merit, reverse=True)}

    def filled(self) -> list[str]:
        return list(self.layouts(Headings()))

    def sheet(self, name: str) -> Sheet:
        if self._last is None or self._last[0] != name:
            self._last = None  # One sheet in memory at a time.
            with _explained(self._book.damage):
                self._last = name, self._book.sheet(name)
        return self._last[1]

    def rows(self, name: str, decimal: str | None = None) -> Iterator[Row]:
        """The rows that are not blank, all of one length. A merged cell's value is in each of its rows."""
        sheet = self.sheet(name)
        waiting = sorted((merge for merge in sheet.merges if merge.bottom > merge.top), reverse=True)
        merged: dict[int, tuple[Merge, str]] = {}
        for number, cells in sheet.rows():
            if is_blank(cells):
                continue
            cells += [""] * (sheet.width - len(cells))
            while waiting and waiting[-1].top <= number:
                merge = waiting.pop()
                if merge.top == number and merge.column < len(cells):
                    merged[merge.column] = merge, cells[merge.column]
            for column, (merge, value) in merged.items():
                if number <= merge.bottom:
                    cells[column] = value
            if decimal == ",":
                cells = [cell.with_mark(decimal) if isinstance(cell, Number) else cell for cell in cells]
            yield number, cells

    def in_file_order(self, names: list[str]) -> list[str]:
        return sorted(names, key=self._book.names.index)


def _opened(data: bytes) -> _Book:
    # Each parser is imported when a file needs it, since every command imports this module.
    if not data.startswith(_ZIP):
        from kgportal.formats.tables.xls import XlsBook

        with _explained(XlsBook.damage):
            return XlsBook(data)
    with _explained():
        check_archive(archive := ZipFile(io.BytesIO(data)))
    if "content.xml" in archive.namelist():
        from kgportal.formats.tables.ods import OdsBook

        with _explained(OdsBook.damage):
            return OdsBook(archive)
    if "xl/workbook.bin" in archive.namelist():
        from kgportal.formats.tables.xlsb import XlsbBook

        with _explained(XlsbBook.damage):
            return XlsbBook(data, archive)
    from kgportal.formats.tables.xlsx import XlsxBook

    with _explained(XlsxBook.damage):
        return XlsxBook(data, archive)


@contextmanager
def _explained(damage: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    errors: tuple[type[Exception], ...] = (*_DAMAGE, *damage)
    try:
        yield
    except errors as error:
        raise PortalError(f"The workbook is damaged, or protected by a password ({error}).") from error
