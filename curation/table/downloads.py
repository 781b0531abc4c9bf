"""The table as a file for spreadsheets, sent as it is read."""

from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation

from django.http import HttpResponseBase

from curation.table.filters import SOURCE, TYPE
from curation.table.rows import Rows
from kgportal.errors import PortalError
from kgportal.web.downloads import XLSX, XLSX_ROWS, csv_download, download, xlsx_content
from mappings.models import Property
from vocabularies.models import Concept

SEPARATOR = " | "
EXACT_DIGITS, GREATEST_POWER = 15, 307
"""A spreadsheet rounds a longer number, and makes 0 of 2e-1200, so those are sent as text."""


def table_download(rows: Rows, format: str) -> HttpResponseBase:
    header = [
        "id",
        "name",
        *({TYPE: "record type", SOURCE: "sources"}.get(each, each) for each in rows.columns),
    ]
    if format == "csv":
        return csv_download("records.csv", header, _lines(rows))
    if rows.count() >= XLSX_ROWS:
        raise PortalError(
            f"A sheet holds up to {XLSX_ROWS - 1:,} records, and these are {rows.count():,}. "
            "Download them as CSV, or narrow the filter."
        )
    widths = [30, 50, *[25] * len(rows.columns)]
    return download(xlsx_content(header, _lines(rows), title="Records", widths=widths), "records.xlsx", XLSX)


def _lines(rows: Rows) -> Iterator[list[str | Decimal]]:
    kinds = (Property.Kind.INTEGER, Property.Kind.NUMBER)
    numeric = {name for name, each in rows.selection.filter.properties.items() if each.kind in kinds}
    for row in rows:
        yield [row.id, row.name, *(_cell(values, name in numeric) for name, values in row.cells.items())]


def _cell(values: Sequence[str | Concept], numeric: bool) -> str | Decimal:
    text = SEPARATOR.join(map(str, values))
    if not (numeric and len(values) == 1):
        return text
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    fits = len(number.as_tuple().digits) <= EXACT_DIGITS and abs(number.adjusted()) <= GREATEST_POWER
    return number if number.is_finite() and fits else text
