"""XLSB, which has the parts of XLSX as binary records. Their numbers and layouts are those of [MS-XLSB]."""

import posixpath
import struct
from collections.abc import Iterator
from contextlib import suppress
from zipfile import ZipFile

from openpyxl.styles.numbers import BUILTIN_FORMATS

from kgportal.formats.tables import limits
from kgportal.formats.tables.cells import Merge, Sheet
from kgportal.formats.tables.number_formats import NumberFormat
from kgportal.formats.tables.xlsx import OfficeBook

_ROW, _SHORT_NUMBER, _SHARED_TEXT = 0, 2, 7
_NUMBERS, _ERRORS, _CELLS = (2, 5, 9), (3, 11), range(2, 12)
_TEXT_ITEM, _FORMAT, _STYLE, _SETTINGS, _SHEET, _MERGE, _CELL_STYLES = 19, 44, 47, 153, 156, 176, 617


class XlsbBook(OfficeBook):
    damage = (*OfficeBook.damage, struct.error, IndexError)

    def __init__(self, data: bytes, archive: ZipFile) -> None:
        super().__init__(data, archive)
        targets = self._targets("xl/_rels/workbook.bin.rels")
        self._paths, from_1904 = {}, False
        for kind, body in _records(self._part("xl/workbook.bin")):
            if kind == _SETTINGS:
                from_1904 = bool(body[0] & 1)
            elif kind == _SHEET:
                # A sheet of macros has no part, and so no key of one.
                with suppress(struct.error):
                    key, end = _text_at(body, 8)
                    name, _ = _text_at(body, end)
                    self._paths[name] = posixpath.join("/xl", targets.get(key, "")).lstrip("/")
        self._formats = _formats(self._part("xl/styles.bin"), from_1904)
        texts = _records(self._part("xl/sharedStrings.bin"))
        self._text_sizes = [len(body) // 2 for kind, body in texts if kind == _TEXT_ITEM]

    def sheet(self, name: str) -> Sheet:
        shown: list[tuple[tuple[int, int], str | None]] = []
        merges = []
        row = height = width = size = 0
        for kind, body in _records(self._part(self._paths.get(name, ""))):
            if kind == _ROW:
                row = struct.unpack_from("<I", body)[0] + 1
            elif kind == _MERGE:
                top, bottom, left, right = struct.unpack_from("<4I", body)
                merges.append(Merge(top + 1, bottom + 1, left, right - left + 1))
            elif kind in _CELLS:
                column, style = struct.unpack_from("<2I", body)
                height, width = max(height, row), max(width, column + 1)
                if kind in _ERRORS:
                    shown.append(((row, column), None))
                elif kind == _SHARED_TEXT:
                    size += self._text_sizes[struct.unpack_from("<I", body, 8)[0]]
                elif kind in _NUMBERS and (format := self._formats.get(style & 0xFFFFFF)):
                    shown.append(((row, column), format.cell(_number(kind, body))))
        limits.check_area(height, width)
        limits.check_size(size)
        return self._sheet(name, shown, merges)


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place < len(data):
        kind, place = _integer_at(data, place)
        size, place = _integer_at(data, place)
        yield kind, data[place : place + size]
        place += size


def _integer_at(data: bytes, place: int) -> tuple[int, int]:
    """A number in up to four bytes of seven bits, and the place after it."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte, place = data[place], place + 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number, place


def _text_at(body: bytes, place: int) -> tuple[str, int]:
    size = 2 * struct.unpack_from("<I", body, place)[0]
    return struct.unpack_from(f"{size}s", body, place + 4)[0].decode("utf-16-le"), place + 4 + size


def _number(kind: int, body: bytes) -> float:
    if kind != _SHORT_NUMBER:
        return float(struct.unpack_from("<d", body, 8)[0])
    # Thirty bits of an integer or of a float, a bit that tells which, and one that divides by 100.
    [bits] = struct.unpack_from("<i", body, 8)
    number = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))[0]
    return float(number / 100 if bits & 1 else number)


def _formats(styles: bytes, from_1904: bool) -> dict[int, NumberFormat]:
    """By the number of each style that changes how a number shows."""
    codes, used, of_cells = dict(BUILTIN_FORMATS), [], False
    for kind, body in _records(styles):
        of_cells |= kind == _CELL_STYLES
        if kind == _FORMAT:
            codes[struct.unpack_from("<H", body)[0]] = _text_at(body, 2)[0]
        elif kind == _STYLE and of_cells:
            used.append(struct.unpack_from("<H", body, 2)[0])
    formats = {number: NumberFormat(code, from_1904=from_1904) for number, code in codes.items()}
    return {index: each for index, key in enumerate(used) if (each := formats.get(key)) and not each.is_plain}
