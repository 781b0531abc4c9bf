"""Files for the browser to save."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from html import escape
from itertools import chain, islice
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from kgportal.formats.formulas import is_formula, neutralise

# Excel reads a file as UTF-8 only if it starts with a byte-order mark.
_MARK = "\ufeff"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
XLSX_ROWS = 1_048_576
LONGEST_CELL = 32_767
_CUT = "… [cut to fit a cell]"
_SHEET = "xl/worksheets/sheet1.xml"

Cell = str | float | Decimal | None


def safe_name(name: str) -> str:
    """A file name with no path, control character or anything else that a file system refuses."""
    return re.sub(r"[^\w.+()-]+", "-", name).strip(".-")[-150:] or "download"


def download(
    content: str | bytes | Iterable[str] | Iterable[bytes], name: str, content_type: str
) -> HttpResponseBase:
    """An attachment. Text and bytes are sent whole; an iterable or an open file is streamed."""
    headers = {"Content-Disposition": content_disposition_header(True, safe_name(name))}
    if isinstance(content, str | bytes):
        return HttpResponse(content, content_type=content_type, headers=headers)
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)


def csv_download(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponseBase:
    """A streamed CSV file for spreadsheets, with formulas neutralised."""
    return download(chain([_MARK], csv_text(header, rows)), name, "text/csv; charset=utf-8")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The text of a CSV file in pieces, with formulas neutralised."""
    rows = chain([header], rows)
    while batch := list(islice(rows, 1000)):
        chunk, texts = io.StringIO(), {cell for row in batch for cell in row if isinstance(cell, str)}
        if safe := {text: neutralise(text) for text in filter(is_formula, texts)}:
            batch = [[safe.get(c, c) if isinstance(c, str) else c for c in row] for row in batch]
        csv.writer(chunk).writerows(batch)
        yield chunk.getvalue()


def xlsx_download(
    name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]], **options: Any
) -> HttpResponseBase:
    """All of `xlsx_content`, in one piece."""
    return download(b"".join(xlsx_content(header, rows, **options)), name, XLSX)


def xlsx_content(
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    title: str,
    widths: Sequence[int],
    choices: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[bytes]:
    """A workbook of one sheet, in which text stays text. `choices` gives some columns a list of words.

    openpyxl gives nothing until it has every row, so it writes an empty sheet, and the rows are put in here.
    """
    from openpyxl.utils import get_column_letter

    letters = [get_column_letter(number) for number in range(1, len(header) + 1)]
    lists = {letters[header.index(column)]: words for column, words in (choices or {}).items()}
    empty, style = _empty_workbook(title, dict(zip(letters, widths, strict=False)), lists)
    before, after = re.split(r"<sheetData\s*/>|<sheetData></sheetData>", empty.read(_SHEET).decode())
    lines, pipe = enumerate(chain([header], rows), 1), _Pipe()
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name in empty.namelist():
            if name != _SHEET:
                book.writestr(name, empty.read(name))
        with book.open(_SHEET, "w") as sheet:
            sheet.write(f"{before}<sheetData>".encode())
            while batch := list(islice(lines, 1000)):
                for number, row in batch:
                    cells = (
                        _cell(f"{at}{number}", value, style) for at, value in zip(letters, row, strict=False)
                    )
                    sheet.write(f'<row r="{number}">{"".join(cells)}</row>'.encode(errors="replace"))
                yield pipe.drain()
            sheet.write(f"</sheetData>{after}".encode())
    yield pipe.drain()


def _empty_workbook(
    title: str, widths: Mapping[str, int], lists: Mapping[str, Sequence[str]]
) -> tuple[ZipFile, int]:
    """With the number of its style for text."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    for letter, width in widths.items():
        sheet.column_dimensions[letter].width = width
        # So that what is typed later, such as 007, stays text.
        sheet.column_dimensions[letter].number_format = "@"
    for letter, words in lists.items():
        cells = f"{letter}2:{letter}{XLSX_ROWS}"
        sheet.data_validations.append(DataValidation("list", f'"{",".join(words)}"', sqref=cells))
    text = WriteOnlyCell(sheet)
    text.number_format = "@"
    style = text.style_id
    book.save(content := io.BytesIO())
    return ZipFile(content), style


def _cell(place: str, value: Cell, style: int) -> str:
    if value is None or value == "":
        return ""
    if not isinstance(value, str):
        return f'<c r="{place}"><v>{value}</v></c>'
    if len(value := neutralise(value)) > LONGEST_CELL:
        value = value[: LONGEST_CELL - len(_CUT)] + _CUT
    text = escape(_NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value), quote=False).replace(
        "\r", "&#13;"
    )
    return f'<c r="{place}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


class _Pipe(io.RawIOBase):
    """Holds what is written until it is drained."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def drain(self) -> bytes:
        written, self._written = self._written, bytearray()
        return bytes(written)
