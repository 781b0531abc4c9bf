"""Limits on workbooks, in which a few bytes can stand for a vast grid, or for one long text many times."""

from zipfile import ZipFile

from kgportal.errors import PortalError
from kgportal.formats.tables.cells import reference

MAX_CELLS = 50_000_000
MAX_UNPACKED_BYTES = 1 << 30


def check_archive(archive: ZipFile) -> None:
    check_size(sum(member.file_size for member in archive.infolist()))


def check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise PortalError(
            f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. Save it as CSV."
        )


def check_area(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise PortalError(
            f"A sheet is too large: it reaches {reference(rows, columns - 1)}, past the limit of "
            f"{MAX_CELLS:,} cells. Delete any stray cell, or save the sheet as CSV."
        )
