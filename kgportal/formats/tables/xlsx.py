"""XLSX, and what XLSB shares with it.

calamine reads the values, many times faster than a parser in Python. It tells nothing of number formats and
errors, so the few cells that have those are looked up in the sheet's own part of the archive.
"""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain
from typing import Any
from zipfile import ZipFile

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from kgportal.formats.tables import limits
from kgportal.formats.tables.cells import Merge, Number, Sheet, cell_text, reference
from kgportal.formats.tables.number_formats import NumberFormat

_PREFIX = re.compile(rb"<(\w+):sheetData\b")
_UNNUMBERED = re.compile(rb"<c(?=[\s>])(?![^>]*\sr=)")
_ROW_OR_CELL = re.compile(rb"<(row|c)(?=[\s/>])([^>]*)>")
_PLACE = re.compile(rb"""\sr=["']([A-Za-z]{0,20})(\d{1,20})["']""")
_FILLED = re.compile(rb"""r=["']([A-Za-z]{1,20})(\d{1,20})["'][^>]*(?<!/)>""")
_FAR = re.compile(rb"""r=["'](?:[A-Za-z]{2,}\d+|[A-Za-z]?\d{7,})["'][^>]*(?<!/)>""")
_SHARED = re.compile(rb"""\st=["']s["'][^>]*>\s*<v>(\d{1,20})<""")
_TYPED = re.compile(rb"""\st=["'](?!n["'])""")
_FORMULA = rb"<f(?:\s[^>]*)?(?:/>|(?<!/)>[^<]*</f>)\s*"
_VALUELESS = re.compile(
    rb"""<c(\s[^>]*t=["']e["'][^>]*)>|<c(\s[^>]*)>\s*%b(?:<v\s*/>|<v></v>|</c>)""" % _FORMULA
)
_EMPTY_TEXT = re.compile(rb"""\st=["']str["']""")
_EARLY_DAY = rb"-[^<]+|\d\d?(?:\.[^<]*)?|\d{7}[^<]*"


class OfficeBook:
    damage: tuple[type[Exception], ...] = (CalamineError, etree.XMLSyntaxError)

    def __init__(self, data: bytes, archive: ZipFile) -> None:
        self._archive = archive
        self._parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.names = self._book.sheet_names
        self.visible = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }

    def _sheet(
        self, name: str, overrides: Iterable[tuple[tuple[int, int], str | None]], merges: Iterable[Merge] = ()
    ) -> Sheet:
        """calamine's values, except at the rows and columns in `overrides`, where None is an error."""
        shown: dict[int, dict[int, str]] = defaultdict(dict)
        valueless = []
        for (row, column), cell in overrides:
            shown[row][column] = cell or ""
            if cell is None:
                valueless.append((row, column))
        grid = self._book.get_sheet_by_name(name)
        top, left = grid.start or (0, 0)
        values = grid.to_python()

        def rows() -> Iterator[tuple[int, list[str]]]:
            for number, row in enumerate(values, top + 1):
                cells = [""] * left + [_cell(value) for value in row]
                for column, cell in shown.get(number, {}).items():
                    if column < len(cells):
                        cells[column] = cell
                yield number, cells

        merged = list(merges) or [
            Merge(first[0] + 1, last[0] + 1, first[1], last[1] - first[1] + 1)
            for first, last in grid.merged_cell_ranges or ()
        ]
        return Sheet(rows, left + grid.width, merged, sorted(valueless))

    def _targets(self, path: str) -> dict[str, str]:
        return {each.get("Id"): each.get("Target", "") for each in self._tree(path)}

    def _part(self, path: str) -> bytes:
        name = self._parts.get(path.lower())
        return self._archive.read(name) if name else b""

    def _tree(self, path: str) -> Any:
        parser = etree.XMLParser(resolve_entities=False, recover=True)
        return etree.fromstring(self._part(path) or b"<none/>", parser)


class XlsxBook(OfficeBook):
    def __init__(self, data: bytes, archive: ZipFile) -> None:
        super().__init__(data, archive)
        workbook, targets = self._tree("xl/workbook.xml"), self._targets("xl/_rels/workbook.xml.rels")
        self._paths = {
            sheet.get("name"): posixpath.join("/xl", targets.get(key, "")).lstrip("/")
            for sheet in workbook.iterfind("{*}sheets/{*}sheet")
            for key in sheet.xpath("@*[local-name() = 'id']")
        }
        from_1904 = any(each.get("date1904") in ("1", "true") for each in workbook.iterfind("{*}workbookPr"))
        self._formats = _formats(self._tree("xl/styles.xml"), from_1904)
        self._text_sizes = [len(each) for each in re.split(rb"si\s*/?>\s*<(?:\w+:)?si\b", self._shared())]

    def sheet(self, name: str) -> Sheet:
        xml = _regular(self._part(self._paths.get(name, "")))
        self._check(xml)
        # A formula whose result is empty text has a value.
        tags = (error or formula for error, formula in _VALUELESS.findall(xml))
        valueless = [(_place(tag), None) for tag in tags if not _EMPTY_TEXT.search(tag)]
        return self._sheet(name, chain(valueless, self._formatted(xml)))

    def _check(self, xml: bytes) -> None:
        """calamine holds a full grid with a copy of each text, and ends the process if that does not fit."""
        if _FAR.search(xml):
            letters, rows = set(), 0
            for found in _FILLED.finditer(xml):
                letters.add(found[1])
                rows = max(rows, int(found[2]))
            limits.check_area(rows, max(map(_column, letters), default=0) + 1)
        sizes = self._text_sizes
        if max(sizes) * xml.count(b"<v>") > limits.MAX_UNPACKED_BYTES:
            indexes = (int(found[1]) for found in _SHARED.finditer(xml))
            limits.check_size(sum(sizes[min(index, len(sizes) - 1)] for index in indexes))

    def _formatted(self, xml: bytes) -> Iterator[tuple[tuple[int, int], str | None]]:
        """The number cells that calamine would not give as they show. It is right about usual dates."""
        for dates, number in ((True, _EARLY_DAY), (False, rb"[^<]+")):
            styles = [key for key, each in self._formats.items() if each.is_date == dates]
            if not styles:
                continue
            cell = rb"""<c((?:\s[^>]*?)?\ss=["'](%b)["'][^>]*)>\s*(?:%b)?<v>(%b)</v>"""
            for found in re.finditer(cell % (b"|".join(styles), _FORMULA, number), xml):
                if not _TYPED.search(found[1]):
                    yield _place(found[1]), self._formats[found[2]].cell(float(found[3]))

    def _shared(self) -> bytes:
        return re.sub(rb"<(?:\w+:)?si\s*/>", b"<si></si>", self._part("xl/sharedStrings.xml"))


def _formats(styles: Any, from_1904: bool) -> dict[bytes, NumberFormat]:
    """By the number of each style that changes how a number shows."""
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    codes |= {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    formats = {number: NumberFormat(code, from_1904=from_1904) for number, code in codes.items()}
    used = (formats.get(style.get("numFmtId")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % index: each for index, each in enumerate(used) if each and not each.is_plain}


def _regular(xml: bytes) -> bytes:
    """The sheet as Excel writes it: with no prefix on its elements, and with each cell's place."""
    if prefix := _PREFIX.search(xml, 0, 1 << 20):
        xml = xml.replace(b"<%b:" % prefix[1], b"<").replace(b"</%b:" % prefix[1], b"</")
    if not _UNNUMBERED.search(xml):
        return xml
    row, column = 0, -1

    def numbered(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        place = _PLACE.search(tag[2])
        if tag[1] == b"row":
            row, column = int(place[2]) if place else row + 1, -1
            return tag[0]
        column = _column(place[1]) if place else column + 1
        return tag[0] if place else b'<c r="%b"%b>' % (reference(row, column).encode(), tag[2])

    return _ROW_OR_CELL.sub(numbered, xml)


def _place(attributes: bytes) -> tuple[int, int]:
    place = _PLACE.search(attributes)
    if not place:
        raise ValueError("a cell has no valid place")
    return int(place[2]), _column(place[1])


def _column(letters: Iterable[int]) -> int:
    return reduce(lambda total, letter: total * 26 + letter % 32, letters, 0) - 1


def _cell(value: object) -> str:
    if isinstance(value, float | int) and not isinstance(value, bool):
        return Number.of(value)
    return cell_text(value)
