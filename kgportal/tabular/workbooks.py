"""The sheets of XLSX, XLS and ODS files, as rows of text."""

import io
import math
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from kgportal.errors import PortalError, did_you_mean
from kgportal.tabular.areas import check_ods_content, check_xlsx_sheet
from kgportal.tabular.decoding import storable
from kgportal.tabular.layout import SAMPLE_ROWS, Row, column_key, count_expected, find_layout

MAX_UNPACKED_BYTES = 1 << 30
_VALUELESS = re.compile(rb'c r="([A-Z]+\d+)"(?: s="\d+")?(?: t="e"|><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>))')
_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def is_workbook(start: bytes) -> bool:
    """Judged by the first bytes, since exports named `.xls` are often text, and the reverse."""
    return start.startswith((_ZIP, _COMPOUND_FILE))


def cell_text(value: object, decimal: str | None = None, *, digits: int | None = 15) -> str:
    """A typed cell as a person would write it: `2019`, not `2019.0`, and a date without a midnight.

    A fraction gets the `decimal` mark, to read like the text cells around it. Spreadsheets show 15 `digits`,
    which hides the noise in sums such as 0.1 + 0.2.
    """
    match value:
        case str():
            return storable(value).replace("\r\n", "\n")
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer() and abs(value) < 1e18:
            return str(int(value))
        case float():
            return (f"{value:.{digits}g}" if digits else repr(value)).replace(".", decimal or ".")
        case Decimal():
            return f"{value:f}".replace(".", decimal or ".")
        case datetime() if value.time() == time() and not value.utcoffset():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    return str(value)


class Workbook:
    def __init__(self, stream: BinaryIO) -> None:
        data = stream.read()
        self.valueless: list[str] = []
        """The cells of an XLSX file whose emptiness calamine does not explain."""
        with _explained():
            for sheet in _xlsx_sheets(data) if data.startswith(_ZIP) else ():
                self.valueless += [cell.decode() for cell in _VALUELESS.findall(sheet)]
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def sheets(self) -> list[str]:
        """The names of the sheets that hold cells, the hidden ones last."""
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return [sheet.name for sheet in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible)]

    def named(self, wanted: str) -> str:
        """The sheet with this name, else with this number from 1."""
        names = self._book.sheet_names
        known = {str(number): name for number, name in enumerate(names, 1)}
        known |= {column_key(name): name for name in names}
        if column_key(wanted) not in known:
            raise PortalError(
                f"read.sheet: There is no sheet '{wanted}', only {', '.join(map(repr, names))}."
                + did_you_mean(wanted, names)
            )
        return known[column_key(wanted)]

    def filled(self, expected: Collection[str] = ()) -> list[str]:
        """The sheets that are not empty, the likeliest table first: a cover sheet comes after the data."""
        merits = {}
        for name in self.sheets():
            if layout := find_layout(list(self.rows(name, limit=SAMPLE_ROWS)), expected):
                merits[name] = count_expected(layout.cells, expected), len(layout.cells) > 1
        return sorted(merits, key=merits.__getitem__, reverse=True)

    def rows(self, sheet: str, *, limit: int | None = None, decimal: str | None = None) -> Iterator[Row]:
        with _explained():
            grid = self._book.get_sheet_by_name(sheet).to_python(skip_empty_area=False, nrows=limit)
        for number, values in enumerate(grid, 1):
            yield number, [cell_text(value, decimal) for value in values]


def _xlsx_sheets(data: bytes) -> Iterator[bytes]:
    """Also refuses a zipped workbook of either kind that is too large to open."""
    with ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise PortalError(f"The workbook unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Save it as CSV.")
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                check_xlsx_sheet(sheet := archive.read(name))
                yield sheet
            elif name == "content.xml":
                check_ods_content(archive.read(name))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (CalamineError, BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise PortalError(f"The workbook is damaged, or protected by a password ({error}).") from error
