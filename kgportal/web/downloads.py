"""Files for the browser to save."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from kgportal.formats.formulas import neutralise

# Excel reads a file as UTF-8 only if it starts with a byte-order mark.
_MARK = "\ufeff"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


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
        chunk = io.StringIO()
        csv.writer(chunk).writerows(
            [neutralise(c) if isinstance(c, str) else c for c in row] for row in batch
        )
        yield chunk.getvalue()


def xlsx_download(
    name: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str | float | None]],
    *,
    title: str,
    widths: Sequence[int],
    choices: Mapping[str, Sequence[str]] | None = None,
) -> HttpResponseBase:
    """A workbook of one sheet, in which text stays text. `choices` gives some columns a list of words."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    letters = {column: get_column_letter(number) for number, column in enumerate(header, 1)}
    for letter, width in zip(letters.values(), widths, strict=False):
        sheet.column_dimensions[letter].width = width
        # So that what is typed later, such as 007, stays text.
        sheet.column_dimensions[letter].number_format = "@"
    for column, words in (choices or {}).items():
        cells = f"{letters[column]}2:{letters[column]}1048576"
        sheet.data_validations.append(DataValidation("list", f'"{",".join(words)}"', sqref=cells))

    def cell(value: str | float | None) -> object:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        made = WriteOnlyCell(sheet, _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", neutralise(value)))
        made.data_type = "s"  # Or #N/A would become an error.
        made.number_format = "@"
        return made

    for row in chain([header], rows):
        sheet.append([cell(value) for value in row])
    book.save(content := io.BytesIO())
    return download(content.getvalue(), name, XLSX)
