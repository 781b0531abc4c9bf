import pytest

from kgportal.errors import PortalError
from tests.ingest.readers.support import pairs, read_file

PEOPLE = """[
  {"id": "a", "m": {"x": 1.10}, "a.b": "key", "owner": null, "tags": ["p", ["q", null]],
   "by": [{"name": "Jo", "full name": "Jo Roe"}, "Al"]},
  {"id": "b", "m": {"x": 2, "y": [true, null]}, "a": {"b": "path"}, "by": {"name": "Bo"}}
]"""


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("m.x", [(0, "1.10"), (1, "2")]),
        ("m.y", [(1, "true")]),
        ("a.b", [(0, "key"), (1, "path")]),
        ("tags", [(0, "p"), (0, "q")]),
        ("m", [(0, '{"x": 1.10}'), (1, '{"x": 2, "y": [true, null]}')]),
        ("ceil(m.x)", [(0, "2"), (1, "2")]),
        ("length(tags)", [(0, "2")]),
        ("owner", []),
        ("absent", None),
        ("no such key", None),
        ("size(mb)", None),
    ],
)
def test_columns(column, values):
    assert pairs(read_file("a.json", PEOPLE).records.values(column)) == values


def test_parts():
    records = read_file("a.json", PEOPLE).records
    parents, parts = records.parts("by")
    assert parents.tolist() == [0, 0, 1]
    assert pairs(parts.values(".name")) == [(0, "Jo"), (2, "Bo")]
    assert pairs(parts.values(".full name")) == [(0, "Jo Roe")]
    assert pairs(parts.take([1]).values("")) == [(0, "Al")]
    assert records.parts("tags") is None


def test_every_listed_column_can_be_read():
    records = read_file("a.json", PEOPLE).records
    assert {"m.x", 'by[]."full name"', "by.name"} <= set(records.columns())
    assert all(records.values(column) is not None for column in records.columns())


@pytest.mark.parametrize(
    ("text", "records", "ids"),
    [
        ('{"id": 1}', None, ["1"]),
        ("[]", "hits", []),
        ('{"hits": null}', "hits", []),
        ('{"hits": {"items": [{"id": 1}, {"id": 2}]}}', "hits.items", ["1", "2"]),
        ('[[{"id": 1}], [{"id": 2}]]', "[][]", ["1", "2"]),
        ('[{"id": 1.5}, {"id": 2.5}]', "[?id > `2`]", ["2.5"]),
        ('{"id": 1, "id": 2}', None, ["1", "2"]),
        ('{"id": "a\\u0000b\\ud800"}', None, ["ab\ufffd"]),
    ],
)
def test_records(text, records, ids):
    result = read_file("a.json", text, records=records)
    assert result.column("id") == ids
    assert all(all(batch.records.contents()) for batch in result.batches)


def test_contents_keep_a_number_s_spelling():
    assert len(set(read_file("a.json", '[{"v": 1.1}, {"v": 1.10}]').records.contents())) == 2


@pytest.mark.parametrize(
    ("text", "records", "message"),
    [
        ('[{"id": 1},\n{"id": ', None, r"^a\.json, line 2, column 8: .*ends too early"),
        ('{"id": 1}\n{"id": 2}', None, "read.format to jsonl"),
        ('{"items": []}', "item", "finds nothing here. Did you mean 'items'"),
        ('{"items": []}', "items[", "not a JMESPath"),
        ('[{"id": 1},\n]', None, "A comma stands|trailing comma"),
        ("// note\n[]", None, "line 1, column 1: .*comments"),
        ("[" * 5000, None, "nested too deeply"),
    ],
    ids=range(7),
)
def test_errors(text, records, message):
    with pytest.raises(PortalError, match=message):
        read_file("a.json", text, records=records)


def test_a_bad_line_costs_only_itself():
    result = read_file("a.jsonl", '{"id": 1}\r\n\r\n{"id": \r\n{"id": "x\u2028y"}'.encode("utf-16"))
    assert (result.column("id"), result.rows) == (["1", "x\u2028y"], [1, 4])
    assert [bad.row for bad in result.bad] == [3]


def test_a_document_is_not_taken_for_bad_lines():
    with pytest.raises(PortalError, match=r"read\.format to json\."):
        read_file("a.jsonl", '{\n"id": 1\n}')


@pytest.mark.parametrize(
    ("name", "text"), [("a.json", '[{"id": 1}, null, {"id": 3}]'), ("a.yaml", "- id: 1\n-\n- id: 3\n")]
)
def test_a_null_among_the_records_does_not_shift_their_places(name, text):
    assert read_file(name, text).rows == [1, 3]
