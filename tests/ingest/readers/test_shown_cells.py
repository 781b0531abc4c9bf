"""A workbook's cells read as they show, in XLSX, XLS and ODS alike."""

import io
import re
import zipfile
from datetime import date, timedelta

import openpyxl
import pytest

from kgportal.errors import PortalError
from kgportal.formats.tables import limits, read_rows
from tests.fixtures.styled_workbooks import ERROR, WRITERS, Merged, Styled, ods_of, xls, xlsx
from tests.ingest.readers.support import pairs, read_file, zipped

every_format = pytest.mark.parametrize("write", WRITERS)

NUMBERS = [
    (Styled(4109, "00000", "04109"), "04109", "4109"),
    (Styled(2004.3, "0.00", "2004,30"), "2004.30", "2004.3"),
    (Styled(2.71828, "0.00", "2.72"), "2.72", "2.71828"),
    (Styled(2.675, "0.00", "2.68"), "2.68", "2.675"),
    (Styled(-1234.5, '#,##0.00 "€";(#,##0.00)', "(1,234.50)"), "-1234.50", "-1234.5"),
    (Styled(1234567, "#,##0", "1.234.567"), "1234567", "1234567"),
    (Styled(0.1234, "0%", "12%"), "12%", "0.1234"),
    (Styled(12345678, "000\\-00\\-0000", "012-34-5678"), "012-34-5678", "12345678"),
    (Styled(42, '"INV-"0000', "INV-0042"), "INV-0042", "42"),
    (Styled(501, "[<=99999]00000;00000-0000", "00501"), "00501", "501"),
    (Styled(7.1, "000.0#", "007.1"), "007.1", "7.1"),
    (Styled(123456789012, "0.00E+00", "1.23E+11"), "123456789012", "123456789012"),
    (Styled(1.5, "# ?/?", "1 1/2"), "1.5", "1.5"),
    (Styled(0, '0.0;-0.0;"-"', "-"), "0", "0"),
    (Styled(1 / 3, "General", "0.333333333"), "0.333333333333333", "0.333333333333333"),
]


def column_of(write, cells, **spec):
    rows = [["id", "value"], *([f"r{number}", cell] for number, cell in enumerate(cells))]
    return read_file(f"a.{write.__name__}", write(data=rows), **spec)


def edited(data, change):
    """An XLSX file with its sheet as another program would write it."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = {name: archive.read(name).decode() for name in archive.namelist()}
    return zipped({name: change(text) if "worksheets/" in name else text for name, text in parts.items()})


@every_format
def test_a_number_shows_its_digits_and_keeps_its_value(write):
    cells, shown, true = map(list, zip(*NUMBERS, strict=True))
    records = column_of(write, [*cells, "1.234"]).records
    assert records.values("value").tolist() == [*shown, "1.234"]
    assert records.numbers("value").fillna("text").tolist() == [*true, "text"]
    assert pairs(records.take([2, 0]).numbers("value")) == [(0, "2.71828"), (1, "4109")]
    assert records.numbers("id") is None


def test_a_change_beyond_the_shown_digits_is_a_change():
    first, second = (column_of(xlsx, [Styled(n, "0.0", "")]).records.contents() for n in (1.21, 1.22))
    assert first != second


@every_format
def test_early_dates_and_durations(write):
    cells = {
        "1789-07-14": Styled(date(1789, 7, 14), "dd/mm/yyyy", "14/07/1789"),
        "1899-12-29": Styled(date(1899, 12, 29), "d mmm yyyy", "29 Dec 1899"),
        "1900-03-01": Styled(date(1900, 3, 1), "yyyy-mm-dd", "1900-03-01"),
        "41:07": Styled(timedelta(hours=41, minutes=7), "[h]:mm", "41:07"),
        "24:00": Styled(timedelta(hours=24), "[hh]:mm", "24:00"),
        "100:00:09": Styled(timedelta(hours=100, seconds=9), "[h]:mm:ss", "100:00:09"),
        "12:34": Styled(timedelta(minutes=12, seconds=34), "mm:ss", "12:34"),
        "75:10": Styled(timedelta(minutes=75, seconds=10), "[mm]:ss", "75:10"),
        "09:30:00": Styled(timedelta(hours=9, minutes=30), "hh:mm", "09:30"),
    }
    assert column_of(write, cells.values()).column("value") == list(cells)


def test_dates_counted_from_1904():
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    days = [date(1902, 5, 6), date(1904, 1, 9), date(2001, 2, 3)]
    for value in ["day", *days]:
        book.active.append([value])
    book.save(stream := io.BytesIO())
    assert read_file("a.xlsx", stream.getvalue()).column("day") == [str(day) for day in days]


@pytest.mark.parametrize("write", [xlsx, xls])
def test_days_that_only_excel_has_are_no_dates(write):
    result = column_of(write, [Styled(serial, "yyyy-mm-dd", "") for serial in (0, 59, 60, 99_999_999)])
    assert result.column("value") == ["1900-02-28"]
    assert "B2, B4, B5" in result.remarks[0].reason


@every_format
def test_errors_are_empty_and_noted(write):
    result = column_of(write, [ERROR, 3])
    assert result.column("value") == ["3"]
    assert "B2 (1 in sheet 'data')" in result.remarks[0].reason


@every_format
def test_a_merged_cell_fills_its_rows(write):
    rows = [
        [Merged("Finds of 2019", 1, 3)],
        ["id", "site", "depth"],
        ["a", Merged("Ostia", 3), Merged(1.5, 2)],
        ["b"],
        ["c"],
        ["d", None, 4],
    ]
    data = write(data=rows)
    records = read_file(f"a.{write.__name__}", data).records
    assert pairs(records.values("site")) == [(0, "Ostia"), (1, "Ostia"), (2, "Ostia")]
    assert pairs(records.numbers("depth")) == [(0, "1.5"), (1, "1.5"), (3, "4")]
    assert [row["site"] for _, row in read_rows("a", data)] == ["Ostia", "Ostia", "Ostia", ""]


@every_format
def test_a_header_of_two_rows_is_no_record(write):
    data = write(
        data=[
            [Merged("id", 2), Merged("site", 2), Merged("size", 1, 2)],
            [None, None, "w", "h"],
            ["a", "Ostia", 1, 2],
        ]
    )
    for expected in (["id", "site", "size"], ["id", "w", "h"], []):
        assert read_file(f"a.{write.__name__}", data, expected=expected).column("id") == ["a"]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r'<(c|row) r="\w+"', r"<\1", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r'<c (r="\w+") (s="\d+")', r"<c \2 \1", xml),
        lambda xml: xml.replace("<v>7<", "<f>3+4</f><v>7<"),
    ],
    ids=["no places", "prefixes", "other order", "formula"],
)
def test_xlsx_of_other_programs(change):
    data = xlsx(data=[["id", "code"], ["a", Styled(7, "000", "")], ["b", ERROR]])
    result = read_file("a.xlsx", edited(data, change))
    assert result.column("code") == ["007"]
    assert "B3 (1 in" in result.remarks[0].reason


def test_ods_repeats_and_comments():
    text = "<table:table-cell office:value-type='string' {}>{}<text:p>{}</text:p></table:table-cell>".format
    comment = "<office:annotation><text:p>Check this</text:p></office:annotation>"
    rows = (
        f"<table:table-row>{text('', '', 'a')}{text('', '', 'b')}</table:table-row>"
        "<table:table-row table:number-rows-repeated='2'>"
        + text("table:number-columns-repeated='2'", comment, "x<text:s text:c='2'/><text:span>y</text:span>")
        + "<table:table-cell table:number-columns-repeated='16000'/></table:table-row>"
        "<table:table-row table:number-rows-repeated='1048000'><table:table-cell/></table:table-row>"
    )
    result = read_file("a.ods", ods_of(f"<table:table table:name='a'>{rows}</table:table>"))
    assert (result.rows, result.column("a"), result.column("b")) == ([2, 3], ["x  y"] * 2, ["x  y"] * 2)


def shared_text(rows):
    """XLSX as Excel writes it, with each text stored once."""
    archive = zipfile.ZipFile(io.BytesIO(xlsx(data=[["a"]])))
    parts = {name: archive.read(name).decode() for name in archive.namelist()}
    body = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>1</v></c></row>' for n in range(1, len(rows) + 1))
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = re.sub("<sheetData>.*</sheetData>", f"<sheetData>{body}</sheetData>", parts[sheet])
    return zipped(
        parts | {"xl/sharedStrings.xml": f"<sst><si><t>a</t></si><si><t>{rows[0][0]}</t></si></sst>"}
    )


def repeated_row(rows):
    cell = f"<table:table-cell office:value-type='string'><text:p>{rows[0][0]}</text:p></table:table-cell>"
    row = f"<table:table-row table:number-rows-repeated='{len(rows)}'>{cell}</table:table-row>"
    return ods_of(f"<table:table table:name='a'>{row}</table:table>")


@pytest.mark.parametrize("write", [shared_text, repeated_row, lambda rows: xls(data=rows)])
def test_one_text_in_many_cells_counts_each_time(monkeypatch, write):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 200_000)
    assert len(read_file("a.xlsx", write([["x" * 5000]] * 30)).rows) == 29
    with pytest.raises(PortalError, match="unpacks to more than the limit of 200,000 bytes"):
        read_file("a.xlsx", write([["x" * 5000]] * 50))
