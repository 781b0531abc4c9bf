import io

import openpyxl
import pytest

from kgportal.errors import PortalError
from kgportal.formats.tables import read_rows
from tests.fixtures.workbooks import ROWS, ods, xls, xlsx
from tests.ingest.readers.support import read_file


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_cells_read_as_a_person_would_write_them(write):
    result = read_file(f"a.{write.__name__}", write(data=ROWS))
    assert result.rows == [4, 6]
    assert result.records.columns() == ["Code", "Year", "Share", "Issued", "Open"]
    assert [result.column(name) for name in result.records.columns()] == [
        ["007", "NA"],
        ["2019", "2020"],
        ["0.3", "1.234"],
        ["2020-04-03", "2020-04-03T09:30:00"],
        ["true", "false"],
    ]


def test_numbers_take_the_decimal_mark_of_the_source():
    assert read_file("a.xlsx", xlsx(data=ROWS), decimal=",").column("share") == ["0,3", "1,234"]


def test_choosing_a_sheet():
    data = xlsx(cover=[["Read me"]], other=[["a", "b"], [1, 2]], data=ROWS)
    result = read_file("a.xlsx", data, expected=["code"])
    assert result.column("code") == ["007", "NA"]
    assert "not 'other', 'cover'" in result.remarks[0].reason
    assert read_file("a.xlsx", data).column("a") == ["1"]
    assert read_file("a.xlsx", data, sheet="DATA").rows == read_file("a.xlsx", data, sheet="4").rows == [4, 6]
    with pytest.raises(PortalError, match="Did you mean 'data'"):
        read_file("a.xlsx", data, sheet="date")


def test_text_named_xls_is_read_as_text():
    assert read_file("a.xls", "id\tname\n1\tash\n").column("name") == ["ash"]


@pytest.mark.parametrize("data", [xlsx(data=ROWS)[:900], xls(ROWS)[:900]], ids=["xlsx", "xls"])
def test_a_damaged_workbook_is_named(data):
    with pytest.raises(PortalError, match=r"^a\.xlsx: .*damaged"):
        read_file("a.xlsx", data)


def test_a_stray_cell_far_away_is_refused_before_memory_runs_out():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(stream := io.BytesIO())
    with pytest.raises(PortalError, match="XFD"):
        read_file("a.xlsx", stream.getvalue())


def test_small_tables_may_be_workbooks():
    rows = read_rows("a.xlsx", xlsx(data=ROWS))
    assert [(number, row["year"]) for number, row in rows] == [(4, "2019"), (6, "2020")]


def test_cells_without_a_value_are_pointed_out():
    result = read_file("a.xlsx", xlsx(data=[["id", "n"], ["a", "#N/A"], ["b", "=1+1"], ["c", 3]]))
    assert result.column("n") == ["3"]
    assert "B2, B3 (2 in" in result.remarks[0].reason
