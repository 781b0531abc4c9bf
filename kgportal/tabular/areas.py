"""calamine holds a sheet as a full grid, and ends the process if one far-off cell makes that too big."""

import re
from functools import reduce
from xml.parsers import expat

from kgportal.errors import PortalError

MAX_CELLS = 50_000_000

_PLACE = rb"""r=["']%b["'][^>]*(?<!/)>"""
_FAR = re.compile(_PLACE % rb"(?:[A-Za-z]{2,}\d+|[A-Za-z]?\d{7,})")
_CELL = re.compile(_PLACE % rb"([A-Za-z]*)(\d+)")
_LONG_REPEAT = re.compile(rb"""-repeated\s*=\s*["']\d{3}""")


def check_xlsx_sheet(sheet: bytes) -> None:
    if not _FAR.search(sheet):
        return
    letters, row = set(), 0
    for found in _CELL.finditer(sheet):
        letters.add(found[1])
        # Rows that are merely formatted often reach the last one that Excel has.
        if found[1] or len(found[2]) > 7:
            row = max(row, int(found[2][:20]))
    column = max(letters, key=lambda each: (len(each), each.upper())).upper()[:20] or b"A"
    if row * reduce(lambda total, letter: total * 26 + letter - 64, column, 0) > MAX_CELLS:
        raise _too_large(column.decode(), row)


def check_ods_content(content: bytes) -> None:
    """A row or a cell can stand for any number of equal ones."""
    if not _LONG_REPEAT.search(content):
        return
    row = column = widest = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, widest
        if tag == "table:table":
            row = widest = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                widest = max(widest, column)
                if row * widest > MAX_CELLS:
                    raise _too_large(str(widest), row)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise ValueError(error) from error


def _too_large(column: str, row: int) -> PortalError:
    return PortalError(
        f"A sheet has cells as far as column {column} and row {row}, which is too large to "
        "read. Delete any stray cell, or save the sheet as CSV."
    )
