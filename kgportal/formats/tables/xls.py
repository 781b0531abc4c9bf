"""XLS, the format of Excel 97 to 2003."""

import io
import struct
from collections.abc import Iterator

import xlrd
from xlrd.compdoc import CompDocError

from kgportal.formats.tables import limits
from kgportal.formats.tables.cells import Merge, Sheet, cell_text
from kgportal.formats.tables.number_formats import NumberFormat


class XlsBook:
    damage: tuple[type[Exception], ...] = (
        xlrd.XLRDError,
        CompDocError,
        struct.error,
        LookupError,
        AssertionError,
    )

    def __init__(self, data: bytes) -> None:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        self._book = book
        self.names: list[str] = book.sheet_names()
        # The public way to tell a hidden sheet would load them all.
        self.visible = {
            name: not hidden for name, hidden in zip(self.names, book._sheet_visibility, strict=True)
        }
        self._general = NumberFormat("General")
        formats = {
            key: NumberFormat(each.format_str, from_1904=bool(book.datemode))
            for key, each in book.format_map.items()
            if each.format_str
        }
        self._formats = {index: formats.get(style.format_key) for index, style in enumerate(book.xf_list)}

    def sheet(self, name: str) -> Sheet:
        sheet = self._book.sheet_by_name(name)
        grid: list[tuple[int, list[str]]] = []
        valueless, size = [], 0
        for row in range(sheet.nrows):
            cells = []
            for column, kind in enumerate(sheet.row_types(row)):
                cell = self._cell(sheet, row, column, kind)
                cells.append(cell or "")
                if cell is None:
                    valueless.append((row + 1, column))
            limits.check_size(size := size + sum(map(len, cells)))
            grid.append((row + 1, cells))
        merges = [
            Merge(top + 1, bottom, left, right - left) for top, bottom, left, right in sheet.merged_cells
        ]
        self._book.unload_sheet(name)

        def rows() -> Iterator[tuple[int, list[str]]]:
            return ((number, [_storable(cell) for cell in cells]) for number, cells in grid)

        return Sheet(rows, sheet.ncols, merges, valueless)

    def _cell(self, sheet: xlrd.sheet.Sheet, row: int, column: int, kind: int) -> str | None:
        value = sheet.cell_value(row, column)
        if kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return (self._formats.get(sheet.cell_xf_index(row, column)) or self._general).cell(float(value))
        if kind == xlrd.XL_CELL_BOOLEAN:
            return cell_text(bool(value))
        return None if kind == xlrd.XL_CELL_ERROR else value


def _storable(cell: str) -> str:
    """Done last, so that a text which many cells share is not copied before its size is known."""
    return cell_text(cell) if type(cell) is str else cell
