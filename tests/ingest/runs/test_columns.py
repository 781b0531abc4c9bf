import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ingest.models import Note
from ingest.runs.summary import summary


def told(run):
    return {each["name"]: (each["filled"], each["mapped"]) for each in run.columns}


def test_each_file_has_its_fill(catalogue, viewer_client):
    catalogue.write("in/a.csv", "id,title,remark\n1,One,x\n2, ,\n")
    catalogue.write("in/b.csv", "id,title,remark\n3,Three,\n")
    catalogue.write("in/c.png", "not data")
    catalogue.write(
        "sources/courses.yaml", "fetch: {file: in}\nnodes: {c: {type: Course, id: ID, name: title}}"
    )
    catalogue.load()
    run = catalogue.ingest()
    assert told(run) == {"id": (3, True), "title": (2, True), "remark": (1, False)}
    assert [(note.kind, note.file) for note in run.notes.all()] == [("skipped", "c.png")]
    for each in (run, catalogue.ingest()):
        page = viewer_client.get(f"{each.get_absolute_url()}columns/")
        assert [cells for _, cells in page.context["rows"]][1:] == [[(1, 2), (1, 1)], [(1, 2), (0, 1)]]


def test_a_column_that_comes_or_goes_is_reported_once(catalogue, viewer_client):
    catalogue.write("sources/courses.yaml", "fetch: {file: courses.csv}\nnodes: {c: {type: Course, id: id}}")
    catalogue.load()
    catalogue.ingest()
    catalogue.edit("courses.csv", "id,title,year", "ID,label,year")
    run = catalogue.ingest()
    moved = {each["name"]: each["change"] for each in summary(run)["columns"] if each["change"]}
    assert moved == {"label": "appeared", "title": "vanished"}
    assert "'title' has vanished" in str(Note.objects.of(run).filter(kind=Note.Kind.COLUMN)[1])
    assert "The columns differ" in viewer_client.get(run.get_absolute_url()).text
    assert not Note.objects.of(catalogue.ingest())
    catalogue.edit("courses.csv", "c1,", "c0,")
    assert not Note.objects.of(catalogue.ingest())


JSON = [
    {"id": "a", "meta": {"title": "A", "id": 7}, "teams": [{"name": "T", "size": 2}, {"name": "U"}]},
    {"id": "b", "meta": None, "teams": [], "tags": ["x", "y"], "note": ""},
]
XML = '<l xmlns:d="urn:d"><r id="a"><m><d:title>A</d:title><d:size>2</d:size></m></r><r id="b"><m/></r></l>'


@pytest.mark.parametrize(
    ("name", "text", "mapping", "expected"),
    [
        (
            "a.json",
            json.dumps(JSON),
            "nodes:\n  c: {type: Course, id: id, name: meta.title}\n"
            "  t: {type: Team, for_each: {column: teams, as: team}, id: team.name}",
            {"id": (2, True), "meta.title": (1, True), "meta.id": (1, False), "teams[].name": (1, True)}
            | {"teams[].size": (1, False), "tags": (1, False), "note": (0, False)},
        ),
        (
            "a.xml",
            XML,
            "read: {records: //r, namespaces: {d: 'urn:d'}}\n"
            "nodes: {c: {type: Course, id: '@id', name: 'normalize-space(.//d:title[1])'}}",
            {"@id": (2, True), "m/d:title": (1, True), "m/d:size": (1, False)},
        ),
    ],
    ids=["json", "xml"],
)
def test_nested_records(catalogue, name, text, mapping, expected):
    catalogue.write(name, text)
    catalogue.write("sources/courses.yaml", f"fetch: {{file: {name}}}\n{mapping}")
    catalogue.load()
    assert told(catalogue.ingest()) == expected


def test_an_unread_column_is_listed_and_neither_appears_nor_vanishes_with_the_mapping(
    catalogue, viewer_client
):
    pq.write_table(
        pa.table({"id": ["a"], "label": ["A"], "extra": ["x"]}), catalogue.folder / "teams.parquet"
    )
    for name in ("label", "extra"):
        entry = f"{{type: Team, id: id, name: {name}}}"
        catalogue.write("sources/teams.yaml", f"fetch: {{file: teams.parquet}}\nnodes: {{team: {entry}}}")
        catalogue.load()
        run = catalogue.ingest("teams")
    found = {each["name"]: (each["filled"], each["change"]) for each in run.columns}
    assert found == {"id": (1, ""), "extra": (1, ""), "label": (None, "")}
    assert "Not read" in viewer_client.get(f"/runs/{run.pk}/columns/").text
