import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.readers import delimited
from kgportal.errors import PortalError
from kgportal.formats.tables import scanner
from tests.ingest.readers.support import pairs, read_file

TABLE = [
    ["id", "title", "topics"],
    ["007", "Café, “thé”; etc.", "a|b"],
    ["NA", 'Two\nlines and a 3" probe', ""],
    ["null", "nan", "c|d|e"],
]


def saved(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


WAYS = {
    "semicolons": lambda rows: saved(rows, ";"),
    "tabs": lambda rows: saved(rows, "\t"),
    "bars": lambda rows: saved(rows, "|"),
    "sep line": lambda rows: "sep=;\n" + saved(rows, ";"),
    "all quoted": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "byte order mark": lambda rows: saved(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: saved(rows, "\t").encode("utf-16"),
    "crlf": lambda rows: saved(rows).replace("\n", "\r\n"),
    "cr": lambda rows: saved(rows).replace("\n", "\r"),
    "no last line end": lambda rows: saved(rows).rstrip("\n"),
    "title": lambda rows: "Lessons, May 2023\n\n" + saved(rows),
    "padded title": lambda rows: saved([["Lessons"] + [""] * (len(rows[0]) - 1), *rows], ";"),
    "comments": lambda rows: "# a: b\n" * 20 + saved(rows, "\t"),
    "empty rows": lambda rows: saved([r for row in rows for r in ([], [""] * len(row), [" "], row)]),
    "empty columns": lambda rows: saved([["", row[0], "", *row[1:], "", ""] for row in rows]),
    "header spelling": lambda rows: saved([[f" {name.upper()} " for name in rows[0]], *rows[1:]]),
    "trailing delimiter": lambda rows: saved([rows[0], *([*row, ""] for row in rows[1:])]),
    "header repeated": lambda rows: saved([*rows[:2], rows[0], *rows[2:]]),
}


@pytest.fixture(params=["in the sample", "in blocks"])
def position(request, monkeypatch):
    """Put a short file's rows where those of a long file are."""
    if request.param == "in blocks":
        monkeypatch.setattr(scanner, "SAMPLE_ROWS", 1)
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 5)


def test_values_stay_text(position):
    records = read_file("a.csv", saved(TABLE)).records
    assert records.tabular
    assert records.values(" ID ").dtype == "str"
    assert pairs(records.values("id")) == [(0, "007"), (1, "NA"), (2, "null")]
    assert pairs(records.values("topics")) == [(0, "a|b"), (2, "c|d|e")]
    assert records.values("title")[1] == TABLE[2][1]
    assert records.values("missing") is None
    assert pairs(records.take([2, 2, 0]).values("id")) == [(0, "null"), (1, "null"), (2, "007")]


@pytest.mark.parametrize("expected", [(), ("id", "title")])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_reads_the_same(way, expected):
    result = read_file("a.csv", WAYS[way](TABLE), expected=expected)
    assert result.table() == read_file("a.csv", saved(TABLE)).table()
    assert not result.bad


@pytest.mark.parametrize("way", WAYS)
def test_the_lessons_read_the_same_however_saved(shared, way):
    data = (shared / "data/programming-historian/lessons.csv").read_bytes()
    rows = list(csv.reader(io.StringIO(data.decode(), newline=None)))
    result = read_file("lessons.csv", WAYS[way](rows))
    assert result.column("slug") == [row[0] for row in rows[1:]]
    assert result.table() == read_file("lessons.csv", data).table()


def test_windows_1252():
    result = read_file("a.csv", saved(TABLE).encode("cp1252"))
    assert result.column("title")[0] == TABLE[1][1]
    assert "Windows-1252" in result.remarks[0].reason


def test_a_total_is_pointed_out(position):
    assert [remark.row for remark in read_file("a.csv", "id,n\na,1\nTotal,1\n\n").remarks] == [3]
    assert not read_file("a.csv", "id,n\na,1\nTotal,oil\n").remarks


def test_decimal_commas_are_not_delimiters():
    assert read_file("a.csv", "name;price\nash;1,5\nelm;2,5\n").column("price") == ["1,5", "2,5"]


def test_one_column_keeps_its_bars():
    assert read_file("a.csv", "topics\na|b\nc|d\n").column("topics") == ["a|b", "c|d"]


def test_rows_are_numbered_as_in_a_spreadsheet(position):
    result = read_file("a.csv", 'id,name\n1,"two\nlines"\n\n,\n2,b,extra\n3,c\n')
    assert result.rows == [2, 6]
    assert [(bad.row, bad.reason[:41]) for bad in result.bad] == [
        (5, "The row has 3 cells, but the header has 2")
    ]


def test_ragged_rows_are_never_silent(position):
    result = read_file("a.csv", "id,name,note\n1,a,x\n2,b\n3,Smith, Jo,\n4,d,y\nEnd of list\n")
    assert result.column("id") == ["1", "2", "4"]
    assert [remark.row for remark in result.remarks] == [3]
    assert [bad.row for bad in result.bad] == [4, 6]


def test_rows_that_are_all_too_long_do_not_become_the_header():
    result = read_file("a.csv", "id,name\n1,Smith,Jo\n2,Roe,Al\n")
    assert [bad.row for bad in result.bad] == [2, 3]


@pytest.mark.parametrize("rest", ["3,c\n", '3,"c"\n4,d\n', ""])
def test_an_unclosed_quote_fails_the_file(position, rest):
    with pytest.raises(PortalError, match=r"^a\.csv, row 3: A quote opens"):
        read_file("a.csv", 'id,name\n1,a\n2,"b\n' + rest)


def test_stray_quotes(position):
    text = 'id,name\n1,3" probe\n2,"Hamlet" again\n3, "a, b" \n'
    assert read_file("a.csv", text).column("name") == ['3" probe', '"Hamlet" again', "a, b"]
    assert read_file("a.tsv", 'id\tname\n1\t"a\n2\tb\n', quote="none").column("name") == ['"a', "b"]


def test_a_header_alone_gives_one_empty_batch():
    records = read_file("a.csv", "id,name\n").records
    assert (len(records), records.columns(), pairs(records.values("id")), records.contents()) == (
        0,
        ["id", "name"],
        [],
        [],
    )


def test_an_empty_file_is_an_error():
    with pytest.raises(PortalError, match=r"^a\.csv: The file is empty"):
        read_file("a.csv", "\n")


def test_a_repeated_column_gives_several_values():
    assert pairs(read_file("a.csv", "id,tag,Tag\n1,a,b\n2,,c\n").records.values("tag")) == [
        (0, "a"),
        (0, "b"),
        (1, "c"),
    ]


def test_settings_win():
    assert read_file("a.csv", "de,German\nfr,French\n", header_row="0").column("column 1") == ["de", "fr"]
    assert read_file("a.csv", "a,b\nid,name\n1,x\n", header_row="2").column("id") == ["1"]
    assert read_file("a.csv", "a,b:c\n1,2:3\n", delimiter=":").column("a,b") == ["1,2"]


def test_nul_characters_are_dropped(position):
    assert read_file("a.csv", "id,name\n1,a\0b\n").column("name") == ["ab"]


def test_utf_16_without_a_mark_names_the_setting():
    data = saved(TABLE).encode("utf-16-le")
    with pytest.raises(PortalError, match=r"read\.encoding"):
        read_file("a.csv", data)
    assert read_file("a.csv", data, encoding="utf-16-le").column("id") == ["007", "NA", "null"]


def test_contents_tell_records_apart():
    texts = ["a,b\nx,yz\n", "a,b\nxy,z\n", "a,c\nx,yz\n", "a,b\nx,yz\n"]
    first, *others, again = (read_file("a.csv", text).records.contents()[0] for text in texts)
    assert first == again
    assert len({first, *others}) == 3


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                "x",
                "é",
                ",",
                '"',
                '""',
                "\n",
                " ",
                "1,2\n",
                '"p\nq",r\n',
                "A,b\n",
                "b,a\n",
                "Total,1\n",
                "\ufeff",
            ]
        ),
        max_size=25,
    ),
    st.integers(1, 40),
)
def test_arrow_and_the_csv_module_agree(pieces, block):
    def outcome():
        try:
            result = read_file("a.csv", "a,b\n" + "".join(pieces), delimiter=",")
        except PortalError as error:
            return str(error)
        contents = [each for batch in result.batches for each in batch.records.contents()]
        return result.rows, contents, result.bad, result.remarks

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scanner, "SAMPLE_ROWS", 1)
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        with_arrow = outcome()
        patch.setattr(delimited, "_parse_regular", lambda *_: None)
        patch.setattr(delimited, "BLOCK_CHARACTERS", 10_000)
        assert with_arrow == outcome()
