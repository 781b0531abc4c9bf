"""XLSB. No library writes it, so the records are packed here; calamine reads the same ones for the values."""

import struct

import pytest

from kgportal.errors import PortalError
from tests.ingest.readers.support import read_file, zipped

FORMATS = ["General", "00000", "0.00", "yyyy-mm-dd", "[h]:mm"]


def record(kind, body=b""):
    def packed(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])

    return packed(kind) + packed(len(body)) + body


def words(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def text(value):
    return words(len(value)) + value.encode("utf-16-le")


def string(value):
    return 6, 0, text(value)


def real(value, code):
    return 5, FORMATS.index(code), struct.pack("<d", value)


def short(bits, code):
    return 2, FORMATS.index(code), struct.pack("<i", bits)


def xlsb(cells, merges=()):
    """`cells` are by row and column, counted from 0."""
    sheet = record(129) + record(148, words(0, 0, 0, 0)) + record(145)
    for (row, column), (kind, style, value) in cells.items():
        sheet += record(0, words(row) + bytes(13)) + record(kind, words(column, style) + value)
    sheet += record(146) + b"".join(record(176, words(*merge)) for merge in merges) + record(130)
    styles = record(615, words(len(FORMATS)))
    styles += b"".join(record(44, struct.pack("<H", 164 + n) + text(code)) for n, code in enumerate(FORMATS))
    styles += record(617, words(len(FORMATS)))
    styles += b"".join(record(47, struct.pack("<2H", 0, 164 + n) + bytes(12)) for n in range(len(FORMATS)))
    book = record(153, bytes(12)) + record(156, words(0, 1) + text("rId1") + text("Data"))
    target = '<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin"/></Relationships>'
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": '<Relationships><Relationship Id="r" Target="xl/workbook.bin" Type="http://schemas'
            '.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
            "xl/workbook.bin": book + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": target,
            "xl/styles.bin": styles,
            "xl/worksheets/sheet1.bin": sheet,
        }
    )


def column_of(*cells, merges=()):
    grid = {(0, 0): string("id"), (0, 1): string("value")}
    for row, cell in enumerate(cells, 1):
        grid |= {(row, 0): string(f"r{row}")} | ({(row, 1): cell} if cell else {})
    return read_file("a.xlsb", xlsb(grid, merges))


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (real(1987.1, "0.00"), "1987.10"),
        (real(1987.1, "General"), "1987.1"),
        (short(4109 << 2 | 2, "00000"), "04109"),
        (short(-250 << 2 | 3, "0.00"), "-2.50"),
        (short(0x3FF80000, "0.00"), "1.50"),
        (real(-18109, "yyyy-mm-dd"), "1850-06-01"),
        (short(43924 << 2 | 2, "yyyy-mm-dd"), "2020-04-03"),
        (real(1805 / 1440, "[h]:mm"), "30:05"),
    ],
)
def test_a_cell_reads_as_it_shows(cell, shown):
    assert column_of(cell).column("value") == [shown]


def test_an_error_is_noted_and_a_merged_cell_fills_its_rows():
    result = column_of((3, 0, b"\x2a"), string("Maps"), None, merges=[(2, 3, 1, 1)])
    assert result.column("value") == ["Maps", "Maps"]
    assert "read as empty: B2" in result.remarks[0].reason


def test_a_vast_sheet_is_refused():
    with pytest.raises(PortalError, match="too large"):
        read_file("a.xlsb", xlsb({(0, 0): string("id"), (1_000_000, 16_000): string("stray")}))
