"""A table as a file for a spreadsheet, which imports again unchanged."""

from django.http import HttpResponseBase

from kgportal.errors import PortalError
from kgportal.web.downloads import csv_download, xlsx_download
from mappings.models import Rule, Table
from mappings.tables.files import COLUMNS, VERSION, table_rows
from mappings.tables.three_way_merge import version_of_table


def table_download(table: Table, ending: str, *, versioned: bool) -> HttpResponseBase:
    """With its version in it, the file can be imported later without taking back edits made meanwhile."""
    version = (version_of_table(table),) if versioned else ()
    columns = COLUMNS if table.rules.filter(action=Rule.Action.REPLACE).exists() else COLUMNS[:-1]
    header = (*columns, VERSION) if versioned else columns
    rows = (row[: len(columns)] + version for row in table_rows(table))
    if ending == "csv":
        return csv_download(f"{table}.csv", header, rows)
    if ending == "xlsx":
        return xlsx_download(
            f"{table}.xlsx", header, rows, title="Rules", widths=(36, 60, 10, 40, 10, 36, 20)
        )
    raise PortalError("A table downloads as csv or xlsx.")
