"""XLSX, XLS and ODS."""

from collections.abc import Iterator
from typing import BinaryIO

from ingest.readers.base import Reader, Reading, Remark
from ingest.readers.delimited import DelimitedReader
from ingest.readers.tables import TableBuilder, noting_total
from kgportal.errors import PortalError
from kgportal.tabular.workbooks import Workbook, is_workbook


class WorkbookReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        start = stream.read(64)
        stream.seek(0)
        if start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
            raise PortalError("The file is HTML or XML, not a workbook. Open it and save it as XLSX or CSV.")
        if not is_workbook(start):
            yield Remark(name, None, "The file is not a workbook, and was read as delimited text.")
            yield from DelimitedReader(self.spec, self.expected).read(name, stream)
            return
        book = Workbook(stream)
        sheets = [book.named(self.spec.sheet)] if self.spec.sheet else book.filled(self.expected)
        if not sheets:
            raise PortalError("Every sheet is empty.")
        sheet, *others = sheets
        if others:
            skipped = ", ".join(map(repr, others))
            yield Remark(
                name, None, f"Sheet '{sheet}' was read, and not {skipped}. read.sheet chooses another."
            )
        if cells := book.valueless:
            cause = "Cells with an error such as #N/A, or a formula never calculated, read as empty"
            yield Remark(name, None, f"{cause}: {', '.join(cells[:10])} ({len(cells):,} in the workbook).")
        rows = book.rows(sheet, decimal=self.spec.decimal)
        yield from noting_total(TableBuilder(name, rows, self.expected, self.spec.header_row).start(rows))
