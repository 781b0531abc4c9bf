"""Edges whose rows disagree, and the order of numbers and dates."""

import pytest

from curation.records import decisions
from ingest.graph.index import totals
from ingest.models import Note
from mappings.history.log import undo
from mappings.models import Decision
from tests.ingest.graph.library import read

PROJECT = """
    name: Roads
    types: {Town: {}}
    properties:
      km: {type: number}
      toll: {type: integer, fuse: agree}
      height: {type: integer}
      founded: {type: date}
      lines: {type: integer, many: true}
    relations: {road: {from: Town, to: Town, undirected: true}}
    """
ROADS = """
    fetch: {file: roads.csv}
    nodes:
      a: {type: Town, id: a, properties: {height: height, founded: founded, lines: height}}
      b: {type: Town, id: b}
    edges: [{from: a, relation: road, to: b, properties: {km: km, toll: toll}}]
    """
CONFLICTS, PICK = "/api/v1/records/conflicts/", "/api/v1/records/edge-decisions/"
EDGE = {"start": "Ely", "relation": "road", "end": "Rye", "key": ""}


@pytest.fixture
def roads(catalogue):
    for name in ("sources/courses.yaml", "tables/activities.csv"):
        (catalogue.folder / name).unlink()
    catalogue.write("project.yaml", PROJECT)
    catalogue.write("sources/roads.yaml", ROADS)

    def run(*rows):
        padded = [row + "," * (5 - row.count(",")) for row in rows]
        catalogue.write("roads.csv", "\n".join(["a,b,km,toll,height,founded", *padded]))
        catalogue.load()
        return catalogue.ingest("roads")

    return run


def road(catalogue):
    read()
    [properties] = catalogue.graph().edges.values()
    return properties


def test_numbers_and_dates_compare_by_value(roads, catalogue):
    roads("Ely,Rye,3E-9,,100,3 March 1850", "Ely,Rye,2E-5,,9,1 May 1849", "Ely,Rye,1E-4,,-20", "Ely,Rye,,,-3")
    town = read()[0]["Ely"].values
    assert town.shown == {"founded": ["1849-05-01"], "height": ["-20"], "lines": ["-20", "-3", "9", "100"]}
    assert town.outvoted["height"] == ["-3", "9", "100"]
    assert road(catalogue)["km"] == 3e-9


def test_spellings_of_one_number_agree(roads, viewer_api):
    run = roads("Ely,Rye,12.50", "Ely,Rye,1.25E1")
    assert viewer_api.get(CONFLICTS).data["results"] == []
    assert not Note.objects.of(run).exclude(field="").exists()


def test_rows_that_disagree_are_noted_and_listed_until_they_agree(roads, viewer_api, viewer_client):
    run = roads("Ely,Rye,100", "Rye,Ely,95")
    note = Note.objects.of(run).get(field="edge road.km")
    assert (note.row, note.value) == (3, "Ely → Rye")
    [conflict] = viewer_api.get(CONFLICTS).data["results"]
    assert (conflict["edge"], conflict["urgent"]) == (EDGE, False)
    values = conflict["property"]["values"]
    assert [(each["value"], each["status"], each["origins"][0]["place"]["row"]) for each in values] == [
        ("95", "shown", 3),
        ("100", "outvoted", 2),
    ]
    assert "road →" in viewer_client.get("/review/conflicts/?property=km").text
    roads("Ely,Rye,100", "Rye,Ely,100")
    assert "No conflicts" in viewer_client.get("/review/conflicts/").text


def test_a_pick_holds_through_runs_and_merges_and_can_be_undone(roads, catalogue, curator, curator_api):
    roads("Ely,Rye,,4", "Ely,Rye,,6")
    assert "toll" not in road(catalogue)
    assert curator_api.post(PICK, EDGE | {"property": "toll", "value": "5"}).status_code == 400
    picked = curator_api.post(PICK, EDGE | {"property": "toll", "value": "6"})
    assert curator_api.post(PICK, EDGE | {"property": "toll", "value": "4"}).status_code == 409
    roads("Ely,Rye,,4", "Ely,Rye,,6", "Ayr,Ely,,2")
    decisions.merge(curator, ["Ayr", "Rye"])
    assert road(catalogue)["toll"] == 6
    assert curator_api.get(CONFLICTS).data["results"] == []
    undo(curator, Decision.objects.get(pk=picked.data["id"]))
    assert curator_api.get(CONFLICTS).data["results"][0]["urgent"]


def test_a_large_graph_says_when_its_edges_are_not_compared(roads, catalogue, curator_client, monkeypatch):
    monkeypatch.setattr(totals, "FEW_EDGES", 1)
    roads("Ely,Rye,100", "Ely,Rye,95")
    assert "Compare them now" in curator_client.get("/review/conflicts/").text
    curator_client.post("/graph/count/")
    assert "Pick 100" in curator_client.get("/review/conflicts/").text
    curator_client.post("/review/conflicts/pick/", EDGE | {"property": "km", "value": "100"})
    assert road(catalogue)["km"] == 100
    assert "Pick 100" not in curator_client.get("/review/conflicts/").text
