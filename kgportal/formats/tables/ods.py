"""ODS, in which a cell has both its value and the text that it shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any
from zipfile import ZipFile

from lxml import etree

from kgportal.formats.tables import limits
from kgportal.formats.tables.cells import Merge, Number, Sheet, cell_text, duration_text

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_CALCULATED_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SIGNS = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_LONGEST_GAP = 1000
_ERROR = re.compile(r"#[A-Z/0]+[!?]?|Err:\d+")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_FIGURES = re.compile(r"[0-9](?:.*[0-9])?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:[.,'’\s][0-9]{2,3})*[.,'’\s][0-9]{3}|[1-9][0-9]*|0")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)
_MOST_SET_DECIMALS = 8
"""Where more are shown, the number was only cut to fit."""


@dataclass
class _Grid:
    rows: list[tuple[range, list[str]]] = field(default_factory=list)
    """One row can stand for any number of equal ones."""
    merges: list[Merge] = field(default_factory=list)
    valueless: list[tuple[int, int]] = field(default_factory=list)
    height: int = 0
    width: int = 0


class OdsBook:
    damage: tuple[type[Exception], ...] = (etree.XMLSyntaxError, ArithmeticError, KeyError)

    def __init__(self, archive: ZipFile) -> None:
        self.visible: dict[str, bool] = {}
        self._grids: dict[str, _Grid] = {}
        self._size = 0
        hidden_styles, grid = set(), _Grid()
        tags = (f"{_STYLE}table-properties", f"{_TABLE}table", f"{_TABLE}table-row")
        with archive.open("content.xml") as content:
            for _, element in etree.iterparse(content, tag=tags, resolve_entities=False):
                if element.tag == tags[2]:
                    self._add_row(grid, element)
                elif element.tag == tags[1]:
                    name = element.get(f"{_TABLE}name", "")
                    self.visible[name] = element.get(f"{_TABLE}style-name") not in hidden_styles
                    self._grids[name], grid = grid, _Grid()
                elif element.get(f"{_TABLE}display") == "false":
                    hidden_styles.add(element.getparent().get(f"{_STYLE}name"))
                element.clear()
        self.names = list(self._grids)

    def sheet(self, name: str) -> Sheet:
        grid = self._grids[name]

        def rows() -> Iterator[tuple[int, list[str]]]:
            return ((number, list(cells)) for numbers, cells in grid.rows for number in numbers)

        return Sheet(rows, grid.width, grid.merges, grid.valueless)

    def _add_row(self, grid: _Grid, row: Any) -> None:
        numbers = range(grid.height + 1, grid.height + 1 + _count(row, "rows-repeated"))
        grid.height, column = numbers[-1], 0
        cells: list[str] = []
        for element in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
            repeats = _count(element, "columns-repeated")
            cell = _cell(element) if element.tag == f"{_TABLE}table-cell" else ""
            if cell != "":
                grid.width = max(grid.width, column + repeats)
                limits.check_area(grid.height, grid.width)
                self._size += (len(cell or "") + 8) * repeats * len(numbers)
                limits.check_size(self._size)
                cells += [""] * (column - len(cells)) + [cell or ""] * repeats
                if cell is None:
                    grid.valueless.append((numbers[0], column))
                height, width = _count(element, "rows-spanned"), _count(element, "columns-spanned")
                if height * width > 1:
                    grid.merges.append(Merge(numbers[0], numbers[0] + height - 1, column, width))
            column += repeats
        if cells:
            grid.rows.append((numbers, cells))


def _count(element: Any, name: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{name}", 1)), 1)


def _cell(element: Any) -> str | None:
    """None for an error, or a formula that was never calculated."""
    kind = element.get(f"{_OFFICE}value-type")
    shown = "\n".join(map(_text, element.iterchildren(f"{_TEXT}p", f"{_TEXT}h")))
    if element.get(_CALCULATED_TYPE) == "error":
        return None
    if element.get(f"{_TABLE}formula") and (_ERROR.fullmatch(shown) or not (kind or len(element))):
        return None
    if kind in ("float", "percentage", "currency") and (value := element.get(f"{_OFFICE}value")):
        return Number.of(float(value), _digits(float(value), shown))
    if kind == "date" and (value := element.get(f"{_OFFICE}date-value")):
        return cell_text(datetime.fromisoformat(value)) if re.match(r"(?!0000)\d{4}-", value) else value
    if kind == "time" and (parts := _DURATION.fullmatch(element.get(f"{_OFFICE}time-value", ""))):
        return _time(parts, shown)
    if kind == "boolean" and (value := element.get(f"{_OFFICE}boolean-value")):
        return cell_text(value.lower() in ("true", "1"))
    return cell_text(element.get(f"{_OFFICE}string-value") or shown)


def _text(element: Any) -> str:
    if sign := _SIGNS.get(element.tag):
        return sign * min(int(element.get(f"{_TEXT}c", 1)), _LONGEST_GAP)
    if not str(element.tag).startswith(_TEXT):
        return ""
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)


def _time(parts: re.Match[str], shown: str) -> str:
    days, hours, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
    span = timedelta(days, seconds, minutes=minutes, hours=hours) * (-1 if parts[1] else 1)
    if span and shown.lstrip("0") == (in_minutes := duration_text(span, hours=False)):
        return in_minutes
    if span.days:
        return duration_text(span, seconds=shown.count(":") != 1)
    return cell_text((datetime.min + span).time())


def _digits(number: float, shown: str) -> str | None:
    """The digits of `shown` as `number_formats` would give them; None if they are not the number's.

    The text is in the writer's locale, so the value tells which of its marks is the decimal one.
    """
    figures = _FIGURES.search(shown)
    if not figures or len(shown) > 255 or shown == repr(number):
        return None
    percent = "%" * ("%" in shown)
    value = abs(Decimal(f"{number:.15g}")).scaleb(2 if percent else 0)
    digits = re.sub("[^0-9]", "", figures[0])
    last = re.search(r"[.,]([0-9]+)\Z", shown[: figures.end()])
    for places in (len(last[1]), 0) if last else (0,):
        rounded = _ROUNDING.quantize(value, Decimal(1).scaleb(-places))
        if rounded != Decimal(digits).scaleb(-places) or (places > _MOST_SET_DECIMALS and rounded != value):
            continue
        sign = "-" * (number < 0 and bool(rounded))
        if places:
            return f"{sign}{digits[:-places] or 0}.{digits[-places:]}{percent}"
        is_code = not percent and not _GROUPED.fullmatch(figures[0])
        return sign + (shown.strip().lstrip("-") if is_code else digits + percent)
    return None
