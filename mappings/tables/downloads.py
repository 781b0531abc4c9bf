"""A table as a file for a spreadsheet, which imports again unchanged."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

from django.http import HttpResponseBase

from kgportal.errors import PortalError
from kgportal.web.downloads import csv_download, download, neutralise
from mappings.models import Rule, Table
from mappings.tables.files import COLUMNS, VERSION, table_rows
from mappings.tables.three_way_merge import version_of_table

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def table_download(table: Table, ending: str, *, versioned: bool) -> HttpResponseBase:
    """With its version in it, the file can be imported later without taking back edits made meanwhile."""
    version = (version_of_table(table),) if versioned else ()
    columns = COLUMNS if table.rules.filter(action=Rule.Action.REPLACE).exists() else COLUMNS[:-1]
    header = (*columns, VERSION) if versioned else columns
    rows = (row[: len(columns)] + version for row in table_rows(table))
    if ending == "csv":
        return csv_download(f"{table}.csv", header, rows)
    if ending == "xlsx":
        return download(_workbook(chain([header], rows)), f"{table}.xlsx", XLSX)
    raise PortalError("A table downloads as csv or xlsx.")


def _workbook(rows: Iterable[Sequence[str]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Rules")
    sheet.freeze_panes = "A2"
    for letter, width in zip("ABCDEFG", (36, 60, 10, 40, 10, 36, 20), strict=True):
        sheet.column_dimensions[letter].width = width
        # So that what is typed later, such as 007, stays text.
        sheet.column_dimensions[letter].number_format = "@"

    def cell(text: str) -> object:
        made = WriteOnlyCell(sheet, _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", neutralise(text)))
        made.data_type = "s"  # Or #N/A would become an error.
        return made

    for row in rows:
        sheet.append([cell(text) if text else None for text in row])
    book.save(content := io.BytesIO())
    return content.getvalue()
