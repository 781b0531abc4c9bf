"""XLSX, XLS and ODS."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from ingest.readers.base import Reader, Reading, Remark, SheetPath
from ingest.readers.delimited import DelimitedReader
from ingest.readers.tables import options_of, readings_of
from kgportal.errors import PortalError
from kgportal.formats.tables.files import choose_sheets, naming_sheet, sheet_table
from kgportal.formats.tables.workbooks import Workbook, is_workbook
from kgportal.formats.text import opening


class WorkbookReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        start = stream.read(64)
        stream.seek(0)
        if opening(start).startswith("<"):
            raise PortalError("The file is HTML or XML, not a workbook. Open it and save it as XLSX or CSV.")
        if not is_workbook(start):
            yield Remark(name, None, "The file is not a workbook, and was read as delimited text.")
            yield from DelimitedReader(self.spec, self.expected).read(name, stream)
            return
        book, options = Workbook(stream), options_of(self)
        sheets, notes = choose_sheets(book, options)
        if not sheets:
            raise PortalError("Every sheet is empty.")
        yield from readings_of(name, notes)
        for sheet in sheets:
            table = sheet_table(book, sheet, options)
            file = name if sheet == sheets[0] else SheetPath.of(name, sheet)
            with naming_sheet(sheet if len(sheets) > 1 else None):
                yield from readings_of(file, chain(table.notes, table.scanner.all()))
            if not table.scanner.layout.cells:
                raise PortalError(f"Sheet '{sheet}' is empty: it has not even a header.")
