import pytest

from projects.wizard.read_options import propose
from tests.fixtures.workbooks import ROWS, xlsx
from tests.ingest.readers.support import input_file, read_file, zipped

AUTHORS = '"by": [{"n": 1}, {"n": 2}, {"n": 3}]'


@pytest.mark.parametrize(
    ("name", "text", "best"),
    [
        ("a.json", f'[{{"id": 1, {AUTHORS}}}]', ("", 1)),
        ("a.json", '[[{"id": 1}], [{"id": 2}]]', ("[][]", 2)),
        (
            "reply",
            f'{{"links": [{{}}], "hits": {{"my items": [{{{AUTHORS}}}, {{"id": 2}}]}}}}',
            ('hits."my items"', 2),
        ),
        ("a.yaml", "id: 1", ("", 1)),
        (
            "a.xml",
            '<TEI xmlns="urn:t"><h a="1"/><l><p n="1"/><p n="2"/></l></TEI>',
            ("/tei:TEI/tei:l/tei:p", 2),
        ),
        ("a.zip", zipped({"logo.png": "", "a.json": '{"r": [{"id": 1}]}'}), ("r", 1)),
    ],
    ids=range(6),
)
def test_proposals_find_what_they_say(name, text, best):
    proposal = propose(input_file(name, text))
    assert proposal.records[0] == best
    for records, count in proposal.records:
        result = read_file(
            name, text, format=proposal.format, records=records, namespaces=proposal.namespaces
        )
        assert len(result.rows) == count


def test_sheets():
    assert propose(input_file("a.xlsx", xlsx(cover=[["Read me"]], data=ROWS))).sheets == ["data", "cover"]


def test_an_oai_pmh_page(shared):
    proposal = propose(input_file("a.xml", (shared / "data/zenodo-oai-pmh/chain-page1.xml").read_bytes()))
    assert proposal.records[0][0] == "/oai:OAI-PMH/oai:ListRecords/oai:record"
    assert proposal.namespaces["dc"] == "http://purl.org/dc/elements/1.1/"


@pytest.mark.parametrize(
    ("data", "format"),
    [
        ('[{"id": 1}]'.encode("utf-16"), "json"),
        ("<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>".encode("latin-1"), "xml"),
        ('{"id": 1}\n{"id": 2}\n', "jsonl"),
        ("@prefix : <urn:a:> . :a :b :c .", "rdf"),
        ("<https://example.org/a> <https://example.org/b> 1 .", "rdf"),
        ("prefix,base\nkilo,10\n", None),
    ],
)
def test_a_file_without_an_ending_is_known_by_its_opening(data, format):
    assert propose(input_file("download", data)).format == format
