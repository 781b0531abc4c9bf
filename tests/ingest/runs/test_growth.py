"""What stays the same is not stored again, and counts are of rows."""

import json

import pytest

from ingest.models import Note
from ingest.runs.publication import roll_back
from ingest.store.reading import Store

HEADER = "id,title,year,activities,topics,teams,after"


def test_an_unchanged_run_shares_the_notes_on_waiting_edges(catalogue):
    catalogue.edit("courses.csv", "python,,c1", "python,,elsewhere")
    catalogue.load()
    catalogue.ingest()
    stored = Note.objects.count()
    again = catalogue.ingest()
    assert (again.waiting_edges, Note.objects.count()) == (1, stored)
    assert Note.objects.of(again).get(kind="waiting").value == "elsewhere"


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_change_in_an_unmapped_column_is_no_change(catalogue, format):
    def ingest(stamp, title="Maps"):
        rows = [
            dict.fromkeys(HEADER.split(","), "") | {"id": id, "title": name, "exported": stamp}
            for id, name in (("a", "Names"), ("b", title))
        ]
        table = "\n".join(map(",".join, [rows[0], *(row.values() for row in rows)]))
        catalogue.write(f"courses.{format}", json.dumps(rows) if format == "json" else table)
        return catalogue.ingest()

    catalogue.edit("sources/courses.yaml", "courses.csv", f"courses.{format}")
    catalogue.write(f"courses.{format}", "")
    catalogue.load()
    first, second = ingest("monday"), ingest("tuesday")
    assert Store.after(first).parts == Store.after(second).parts
    assert ingest("friday", "Old maps").difference == {"added": 0, "changed": 1, "withdrawn": 0}


NESTED = """
    fetch: {file: rows.%s}
    read: {records: %s}
    nodes:
      course: {type: Course, id: id, name: %s, properties: {year: year}}
      team: {type: Team, for_each: {column: team, as: t}, id: t%s, name: t%s}
    """
FORMATS = {
    "json": (
        NESTED % ("json", "rows", "about.title", ".code", ".name"),
        """{"rows": [{"id": "a", "year": 2020, "about": {"title": "Maps", "seen": "Monday"},
        "team": [{"code": "x", "name": "Lab", "seen": "Monday"}, {"code": "y"}]}]}""",
        [('"name": "Lab", "seen": "Monday"}, {', '"seen": "Monday"}, {"name": "Lab", '), ("2020", '"2020"')],
    ),
    "xml": (
        NESTED % ("xml", "//row", "../@title", "/@code", "/name"),
        """<rows title="Maps" seen="Monday"><row seen="Monday"><id>a</id><year>2020</year><team code="x">
        <seen>Monday</seen><name>Lab</name></team><team code="y"></team></row></rows>""",
        [('<name>Lab</name></team><team code="y">', '</team><team code="y"><name>Lab</name>')],
    ),
}


@pytest.mark.parametrize("format", FORMATS)
def test_only_what_the_mapping_reads_of_a_nested_row_is_a_change(catalogue, format):
    mapping, text, edits = FORMATS[format]
    catalogue.write("sources/courses.yaml", mapping)
    catalogue.write(name := f"rows.{format}", text)
    catalogue.load()
    catalogue.ingest()
    for old, new in [*edits, ("Maps", "Old maps"), ("Monday", "Friday")]:
        catalogue.edit(name, old, new)
        assert catalogue.ingest().records_added == (old != "Monday"), old
    assert [catalogue.graph().nodes[id]["name"] for id in "ay"] == ["Old maps", "Lab"]


def test_a_row_that_spells_a_concept_in_two_ways_counts_once(catalogue):
    def ingest(*topics):
        catalogue.write(
            "courses.csv", "\n".join([HEADER, *(f"c{n},,,,{each},," for n, each in enumerate(topics))])
        )
        return catalogue.ingest()

    catalogue.load()
    ingest("GIS|gis", "")
    assert catalogue.awaiting() == {"gis": 1}
    apart = ingest("GIS", "gis")
    assert catalogue.awaiting() == {"gis": 2}
    roll_back(None, apart)
    assert catalogue.awaiting() == {"gis": 1}


def test_the_values_of_a_record_are_paged(catalogue, viewer_client):
    catalogue.write("courses.csv", f"{HEADER}\nc1,,,,{'|'.join(f'w{n:03}' for n in range(250))},,")
    catalogue.load()
    catalogue.ingest()
    first = viewer_client.get("/records/record/?id=c1").text
    assert ("w199" in first, "w200" in first, "values=keyword&amp;values_page=2" in first) == (
        True,
        False,
        True,
    )
    second = viewer_client.get("/records/record/?id=c1&values=keyword&values_page=2").text
    assert ("w199" in second, "w249" in second) == (False, True)
