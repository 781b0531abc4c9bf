"""Stray quotes, further headers, totals and sheets: in a source, and in a table that is read whole."""

import pytest

from ingest.readers import delimited
from kgportal.errors import PortalError
from kgportal.formats.tables import read_rows, scanner
from tests.fixtures.styled_workbooks import WRITERS, Merged, xlsx
from tests.ingest.readers.support import read_file


@pytest.fixture(params=["source", "source in blocks", "small table"])
def records(request, monkeypatch):
    """Gives a file's records without their empty cells, and keeps its remarks."""
    if request.param == "source in blocks":
        monkeypatch.setattr(scanner, "SAMPLE_ROWS", 1)
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 40)

    def read(name, data, expected=()):
        data = data.encode() if isinstance(data, str) else data
        if request.param == "small table":
            rows = read_rows(name, data, expected=expected)
            read.remarks = " ".join(rows.remarks)
            return [{key: text for key, text in cells.items() if text} for _, cells in rows]
        result = read_file(name, data, expected=expected)
        read.remarks = " ".join(remark.reason for remark in result.remarks)
        return [{key: text for key, [text] in record.items()} for record in result.table()]

    return read


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", "|"])
@pytest.mark.parametrize(
    "rows",
    [
        '1:Oak:x\n2:"Evening light:y\n3:Elm:z\n4:Ruler of 6":w\n',
        '1:Oak:x\n2:":y\n3:":z\n',
        '1:Oak:x\n2:"Evening light:y\n3:Elm:7"\n',
    ],
    ids=["inches", "ditto marks", "other column"],
)
def test_two_stray_quotes_do_not_swallow_rows(records, rows, delimiter):
    text = f"id:title:size\n{rows}".replace(":", delimiter)
    with pytest.raises(PortalError, match=r"^a\.csv, row 3: A quote opens a cell that seems"):
        records("a.csv", text)


def test_the_quote_setting_settles_it():
    text = 'id\ttitle\n1\t"Evening\n2\tRuler of 6"\n'
    with pytest.raises(PortalError, match=r"read\.quote"):
        read_file("a.tsv", text)
    assert read_file("a.tsv", text, quote="none").column("title") == ['"Evening', 'Ruler of 6"']
    assert read_file("a.tsv", text, quote='"').column("title") == ["Evening\n2\tRuler of 6"]


@pytest.mark.parametrize(
    "cell", ["12 High Street\nLeeds, UK", "One, two\nthree, four", "Sold for\n£1,500\nin May"]
)
def test_lines_of_prose_stay_in_their_cell(records, cell):
    assert records("a.csv", f'id,note\n1,"{cell}"\n') == [{"id": "1", "note": cell}]


@pytest.mark.parametrize("expected", [(), ("code", "river", "land")])
@pytest.mark.parametrize(
    ("rest", "record"),
    [
        ("code,land,river\n2,Spain,Ebro", {"code": "2", "land": "Spain", "river": "Ebro"}),
        ("\n\ufeffLAND,River ,Code\nSpain,Ebro,2", {"code": "2", "land": "Spain", "river": "Ebro"}),
        (
            "code,km,river,land\n2,930,Ebro,Spain",
            {"code": "2", "km": "930", "land": "Spain", "river": "Ebro"},
        ),
        ("code,land\n2,Spain", {"code": "2", "land": "Spain"}),
    ],
)
def test_a_second_header_applies_to_the_rows_below_it(records, rest, record, expected):
    found = records("a.csv", f"code,river,land\n1,Po,Italy\n{rest}\n", expected)
    assert found == [{"code": "1", "river": "Po", "land": "Italy"}, record]
    assert "another header" in records.remarks


def test_rows_above_a_wider_header_are_kept():
    result = read_file(
        "a.csv", "code,river\n1,Po\ncode,river,km\n2,Ebro,930\n", expected=["code", "river", "km"]
    )
    assert (result.column("river"), result.column("km")) == (["Po", "Ebro"], ["930"])


@pytest.mark.parametrize("write", WRITERS)
def test_a_second_header_in_a_sheet(records, write):
    data = write(data=[["code", "river"], ["a", "Po"], ["river", "code"], ["Ebro", "b"]])
    assert records("a.xlsx", data) == [{"code": "a", "river": "Po"}, {"code": "b", "river": "Ebro"}]


def test_a_row_with_most_of_the_names_is_refused_until_the_header_is_named(records):
    text = "name,type,note\nid,text,key\nname,text,note\n"
    with pytest.raises(PortalError, match=r"row 3: The row has names of the header.*read\.header_row to 1"):
        records("a.csv", text)
    assert read_file("a.csv", text, header_row=1).column("name") == ["id", "name"]


@pytest.mark.parametrize("last", ["Total;;4,0", "Summe:;;4", "Total;2;"])
def test_a_total_is_no_record(records, last):
    found = records("a.csv", f"firm;seat;share\nEni;Rome;1,5\nBP;London;2,5\n{last}\n\n")
    assert [each["firm"] for each in found] == ["Eni", "BP"]
    assert "is the total" in records.remarks


@pytest.mark.parametrize("rest", ["Total;;7\n", "Total;Paris;4\n", "Total;;4\nOMV;Vienna;1\n"])
def test_a_firm_called_total_is_a_record(records, rest):
    found = records("a.csv", f"firm;seat;share\nEni;Rome;1,5\nBP;London;2,5\n{rest}")
    assert [each["firm"] for each in found][:3] == ["Eni", "BP", "Total"]


@pytest.mark.parametrize("write", WRITERS)
def test_a_total_in_a_sheet(records, write):
    data = write(data=[["firm", "share"], ["Eni", 1.25], ["BP", 2], ["Total", 3.25]])
    assert [each["firm"] for each in records("a.xlsx", data)] == ["Eni", "BP"]


@pytest.mark.parametrize("expected", [(), ("id", "name")])
@pytest.mark.parametrize("write", WRITERS)
def test_a_table_goes_on_in_sheets_with_the_same_columns(records, write, expected):
    data = write(
        about=[["Read me"]],
        north=[["id", "name"], ["a", "Oslo"]],
        old=[["id", "name"], ["x", "Christiania"]],
        south=[["Name", "ID"], ["Rome", "b"]],
        hidden=["old"],
    )
    assert records("a.xlsx", data, expected) == [{"id": "a", "name": "Oslo"}, {"id": "b", "name": "Rome"}]
    assert "Sheets 'north', 'south' were read, and not" in records.remarks
    assert "'old' (hidden)" in records.remarks


def test_sheets_that_differ_beyond_the_mapped_columns_need_a_choice():
    data = xlsx(
        people=[["id", "name", "born"], ["a", "Jo", 1]], books=[["id", "name", "isbn"], ["b", "Emma", 2]]
    )
    with pytest.raises(PortalError, match=r"'people' and 'books' both have .* read\.sheet"):
        read_file("a.xlsx", data, expected=["id", "name"])
    both = read_file("a.xlsx", data, expected=["id", "name"], sheet="*")
    assert (both.column("name"), both.files) == (["Jo", "Emma"], ["a.xlsx", "a.xlsx#books"])
    assert read_file("a.xlsx", data, expected=["id", "isbn"]).column("name") == ["Emma"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ('"Town";"Sights"\n"Pisa";"see:\ntower, dome\nwall, gate\nriver, quay"\n', ["Town", "Sights"]),
        ('Town\tSights\nPisa\t"see:\ntower, dome\nwall, gate\nriver, quay"\n', ["Town", "Sights"]),
        ("Towns, May 2023\n\nTown;Size\nPisa;1\n", ["Town", "Size"]),
        ("# one, two\n# three, four\nTown\tSize\nPisa\t1\n", ["Town", "Size"]),
        ("Town,Size,Note\nPisa,1,x\nRome,2\nBari,3,y\n", ["Town", "Size", "Note"]),
        ("Town;Size, net\nPisa;1,5\nRome;2,5\n", ["Town", "Size, net"]),
        ("Authors\nRoe; Doe\nLi; Wu\n", ["Authors"]),
        ("Topics\nart|law\nwar|tax\n", ["Topics"]),
    ],
)
def test_a_preview_which_expects_no_columns_reads_what_the_run_does(text, columns):
    preview = read_file("a.csv", text)
    assert preview.records.columns() == columns
    assert preview.table() == read_file("a.csv", text, expected=columns).table()


@pytest.mark.parametrize(
    "text",
    [
        'id, name, shelf\na, Globe, 1\nb, "Atlas, 2\nc, Chart, 3\nd, Ruler 30", 4\n',
        'id; name; shelf\na; Globe; 1\nb; "Atlas; 2\nc; Chart; 3\nd; Ruler 30"; 4\n',
        'id,name,shelf,note\na,Globe,1,old\nb,"Atlas,2\nc,Chart,3\nd,Ruler 30",4\n',
    ],
)
def test_stray_quotes_are_noticed_among_padded_or_short_rows(records, text):
    with pytest.raises(PortalError, match="row 3: A quote opens a cell"):
        records("a.csv", text)


def test_a_further_header_may_have_other_years(records):
    with pytest.raises(PortalError, match="row 3: The row has names of the header"):
        records("a.csv", "id,town,2019\na,Oslo,7\nid,2020,town\nb,9,Riga\n", ["id", "town"])


@pytest.mark.parametrize(("commas", "semicolons"), [(1, 4), (4, 1)])
def test_parts_with_different_delimiters_are_refused(commas, semicolons):
    text = "id,town\n" + "a,Oslo\n" * commas + "id;town\n" + "b;Riga\n" * semicolons
    with pytest.raises(PortalError, match="with another delimiter"):
        read_file("a.csv", text, expected=["id", "town"])


@pytest.mark.parametrize(
    "end",
    [
        "Source: Land Registry,,",
        "* Figures are rounded,,",
        ",,\nAll areas were measured again.,,\n© The Registry,,",
    ],
)
def test_a_footnote_is_no_record(records, end):
    found = records("a.csv", "id,town,area\n" + "a,Oslo,454\n" * 9 + f"{end}\n")
    assert found == [{"id": "a", "town": "Oslo", "area": "454"}] * 9
    assert "is a note or a heading, and was skipped" in records.remarks


def test_a_record_may_have_only_its_first_cell(records):
    titles = ["*kuningaz", "Notes from a Small Island", "We are all completely beside ourselves."]
    found = records("a.csv", "title,year\n" + "".join(f"{title},\n" for title in titles))
    assert found == [{"title": title} for title in titles]


@pytest.mark.parametrize("write", WRITERS)
def test_a_sheets_units_headings_and_footnotes_are_no_records(write):
    rows = [
        ["id", "depth", "heat"],
        ["Unit", "m", "(°C)"],
        [Merged("Northern wells", 1, 3)],
        ["a", 12, 8],
        [],
        ["The wells were sounded in May."],
    ]
    result = read_file(f"a.{write.__name__}", write(data=rows))
    assert result.table() == [{"id": ["a"], "depth": ["12"], "heat": ["8"]}]
    assert [remark.row for remark in result.remarks] == [2, 3, 6]


def test_a_unit_among_other_words_is_a_value(records):
    assert records("a.csv", "symbol,base\nkm,m\nkg,g\n")[0] == {"symbol": "km", "base": "m"}


def test_dashes_under_the_header_are_no_record():
    assert read_file("a.csv", "town,area\n,-\nOslo,454\n").column("area") == ["454"]
    assert read_file("a.csv", "term,note\nUnit,-\nMetre,454\n").column("term") == ["Unit", "Metre"]
