import pytest

from ingest.readers import xml
from kgportal.errors import PortalError
from tests.ingest.readers.support import pairs, read_file

SHELF = """
<?xml version="1.0"?>
<shelf xmlns:t="urn:t" name="north">
  <book id="1"><title xml:lang="en">On <i>ash</i><!-- no --> trees</title>
    <t:author role="main"><t:surname>Roe</t:surname></t:author><t:author><t:surname>Poe</t:surname></t:author>
    <book id="2"/>
  </book>
  <box><book id="3"><title><![CDATA[a & b]]></title></book></box>
</shelf>"""


def books(text=SHELF, records="//book", expected=("@id",)):
    return read_file("a.xml", text, records=records, namespaces={"t": "urn:t"}, expected=expected)


@pytest.fixture(params=["whole", "streamed"])
def mode(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(xml, "STREAM_FROM_BYTES", 0)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("@id", [(0, "1"), (1, "2"), (2, "3")]),
        ("title", [(0, "On ash trees"), (2, "a & b")]),
        (".//t:surname", [(0, "Roe"), (0, "Poe")]),
        ("count(t:author)", [(0, "2"), (1, "0"), (2, "0")]),
        ("title/@xml:lang", [(0, "en")]),
        ("absent", None),
    ],
)
def test_columns(mode, column, values):
    assert pairs(books().records.values(column)) == values


@pytest.mark.parametrize(
    ("records", "ids"),
    [
        ("/shelf/book", ["1"]),
        ("shelf/book", ["1"]),
        ("book", ["1"]),
        ("//box/book", ["3"]),
        ("//book/book", ["2"]),
    ],
)
def test_records(mode, records, ids):
    assert books(records=records).column("@id") == ids


def test_parts(mode):
    parents, parts = books().records.parts("t:author")
    assert parents.tolist() == [0, 0]
    assert pairs(parts.values("")) == pairs(parts.values("/t:surname")) == [(0, "Roe"), (1, "Poe")]
    assert pairs(parts.values("/@role")) == [(0, "main")]
    assert books().records.parts("@id") is None


@pytest.mark.parametrize("column", ["ancestor::shelf/@name", "/shelf/@name", "string(//@name)", "../@name"])
def test_contents_change_with_values_from_outside_the_record(mode, column):
    north, south = (books(text, expected=[column]) for text in (SHELF, SHELF.replace("north", "south")))
    assert (north.column(column)[0], south.column(column)[0]) == ("north", "south")
    assert not set(north.records.contents()) & set(south.records.contents())


def test_contents_otherwise_ignore_the_rest_of_the_file(mode):
    assert books().records.contents() == books(SHELF.replace("north", "south")).records.contents()


@pytest.mark.parametrize("namespaces", [{}, {"t": "urn:t"}])
def test_every_listed_column_can_be_read(namespaces):
    records = read_file("a.xml", SHELF, records="//book", namespaces=namespaces).records
    assert ("t:author/t:surname" in records.columns()) == bool(namespaces)
    assert all(records.values(column) is not None for column in records.columns())


@pytest.mark.parametrize(("column", "message"), [("a b", "not an XPath"), ("x:a", r"read\.namespaces")])
def test_a_wrong_column_is_explained(column, message):
    with pytest.raises(PortalError, match=message):
        books().records.values(column)


def test_finding_nothing_hints_at_namespaces(mode):
    assert "read.namespaces" in books('<shelf xmlns="urn:t"><book/></shelf>').remarks[0].reason


def test_half_a_file_is_an_error(mode):
    with pytest.raises(PortalError, match=r"^a\.xml, line \d+: This is not valid XML"):
        books(SHELF[:-40])


@pytest.mark.parametrize("doctype", ['[<!ENTITY e SYSTEM "{}">]', '[<!ENTITY e "text">]', 'SYSTEM "{}"'])
def test_entities_are_refused(mode, tmp_path, doctype):
    (other := tmp_path / "other").write_text('<!ENTITY e "text">' if "[" not in doctype else "text")
    with pytest.raises(PortalError, match=r"(?i)entit"):
        books(f"<!DOCTYPE a {doctype.format(other.as_uri())}><a><book>&e;</book></a>")


def test_encodings(mode):
    text = "<a><book id='é'/></a>"
    assert books(text.encode("utf-16")).column("@id") == ["é"]
    assert books(f"<?xml version='1.0' encoding='windows-1252'?>{text}".encode("cp1252")).column("@id") == [
        "é"
    ]
    with pytest.raises(PortalError, match=r"read\.encoding"):
        books(text.encode("cp1252"))


def test_an_unannounced_column_cannot_silently_miss_what_was_dropped(monkeypatch):
    monkeypatch.setattr(xml, "STREAM_FROM_BYTES", 0)
    with pytest.raises(PortalError, match="beyond its row"):
        books().records.values("../@name")


def test_a_named_dtd_brings_the_standard_entities(mode):
    text = '<!DOCTYPE dblp SYSTEM "dblp.dtd"><dblp><book id="J&ouml;rg">&alpha;&ndash;&LT;&amp;</book></dblp>'
    assert books(text).column("@id") + books(text).column(".") == ["Jörg", "α–<&"]


@pytest.mark.parametrize("column", ["text", "string(text)", "normalize-space(text)"])
def test_paragraphs_part_words(mode, column):
    text = "<a><book><text><head>Tides</head><p>H<sub>2</sub>O<lb/>rises</p></text></book></a>"
    assert books(text).column(column) == ["Tides H2O rises"]


def test_only_computed_numbers_are_typed():
    assert pairs(books().records.numbers("@id div 8")) == [(0, "0.125"), (1, "0.25"), (2, "0.375")]
    assert books().records.numbers("@id") is None
