import pytest

from kgportal.errors import PortalError
from kgportal.formats.tables import read_rows


@pytest.mark.parametrize("expected", [(), ("value", "concept", "note")])
@pytest.mark.parametrize(
    ("data", "row"),
    [
        ("Value,Concept\ncafé,x\n".encode(), 2),
        (" Value \tConcept\r\ncafé\tx".encode(), 2),
        ("Value;Concept;\rcafé;x;\r;;\r".encode("cp1252"), 2),
        ("My table\n\n,Value,Concept\n\n,café,x\n".encode("utf-16"), 5),
    ],
)
def test_tables_as_people_save_or_paste_them(data, row, expected):
    rows = read_rows("pasted text", data, expected=expected)
    assert rows.header == ["Value", "Concept"]
    assert list(rows) == [(row, {"value": "café", "concept": "x"})]


def test_expected_names_find_the_header_under_a_wide_title():
    rows = read_rows("a.csv", b"Author,Jo\nvalue,concept\na,b\n", expected=["value", "concept"])
    assert list(rows) == [(3, {"value": "a", "concept": "b"})]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"value,concept\na,b\nc,d,e\n", r"^a\.csv, row 3: The row has 3 cells, but the header has 2"),
        (b'value,concept\n"a,b\nc,d\n', r"^a\.csv, row 2: A quote opens"),
        (b"value,Value\na,b\n", r"^a\.csv, row 1: Several columns are named 'value'"),
        (b"value\n\x81\n", r"^a\.csv, line 2, column 1: .*UTF-8.*encoding"),
    ],
)
def test_errors_name_file_row_and_cause(data, message):
    with pytest.raises(PortalError, match=message):
        read_rows("a.csv", data)


def test_a_short_row_is_noted_as_in_a_source_unless_a_program_wrote_the_file():
    data = b"value,concept,note\na,b,c\nd,e\n"
    rows = read_rows("a.csv", data)
    assert rows.rows[1] == (3, {"value": "d", "concept": "e", "note": ""})
    assert rows.remarks == [
        "a.csv, row 3: The row has 2 cells, but the header has 3. From 'note' on it is empty."
    ]
    with pytest.raises(PortalError, match=r"^a\.csv, row 3: The row has 2 cells"):
        read_rows("a.csv", data, exact=True)


def test_an_empty_file_has_no_header():
    assert read_rows("a.csv", b"").header == []
