"""Records and edges that curators make, and edges that they remove."""

import pytest
from django.db import transaction

from curation.edits.creation import create_record
from curation.edits.edges import edit_edge
from curation.records import decisions
from ingest.graph.index.totals import totals
from ingest.graph.index.upkeep import catch_up
from ingest.models import EdgeOverride, NodeOverride
from kgportal.errors import ConflictError, PortalError
from mappings.history import references
from mappings.history.files import import_history
from mappings.history.kinds import Reference, RefType
from mappings.history.log import decide, undo
from projects.folders.dump import dump_project
from tests.fixtures.catalogue import ACT
from tests.ingest.graph.library import Library, read


def test_a_record_and_its_edge_are_made_traced_counted_and_undone(ingested, curator_api):
    before = ingested.graph()
    body = {"type": "Course", "name": "Hand made", "values": {"year": ["2030"], "activity": ["publishing"]}}
    made = curator_api.post("/api/v1/records/new/", body, format="json").json()
    edge = {"action": "add", "start": (id := made["id"]), "relation": "follows", "end": "c1"}
    added = curator_api.post("/api/v1/records/edges/", edge, format="json").json()
    ingested.edit("courses.csv", "2021", "2020")
    ingested.ingest()
    graph = ingested.graph()
    assert graph.nodes[id] == {"name": "Hand made", "year": 2030, "label": "Course"}
    assert graph.links(id) == {("activity", "Publishing"), ("follows", "Reading at a distance")}
    [found] = curator_api.get("/api/v1/records/?q=hand").json()["results"]
    assert (found["id"], found["sources"]) == (id, [])
    assert (totals().types["Course"], sum(e.edges for e in totals().edges if e.relation == "follows")) == (
        5,
        3,
    )
    record = curator_api.get("/api/v1/records/record/", {"id": id}).json()
    traced = {value["decision"] for each in record["properties"] for value in each["values"]}
    assert traced == {record["created_by"]} == {made["decision"]["id"]}
    assert [(each["decision"], each["places"]) for each in record["edges"]] == [(added["id"], [])]

    def undone(pk):
        return curator_api.post(f"/api/v1/decisions/{pk}/undo/").status_code

    order = record["created_by"], added["id"], record["created_by"]
    assert list(map(undone, order)) == [409, 200, 200]
    assert (ingested.graph().edges, ingested.graph().records()) == (before.edges, before.records())
    assert curator_api.get("/api/v1/records/?q=hand").json()["count"] == 0


def test_a_portal_without_runs_can_have_records_and_a_source_can_join_them(catalogue):
    library = Library(catalogue)
    for id in "ab":
        create_record(None, "Work", id.upper(), id)
    edit_edge(None, "add", "b", "resembles", "a")
    assert read()[1] == [("a", "resembles", "b")]
    library.run("press", "a,Ash,,,2001")
    node = read()[0]["a"]
    assert (node.type, node.values.shown) == ("Paper", {"name": ["A"], "year": ["2001"]})


def test_edges_follow_merges_and_outlast_runs(catalogue, tmp_path):
    library = Library(catalogue)
    library.run("press", "b,Birch,10.1/b", "c,Cedar,10.1/c", "d,Dogwood")
    library.run("links", "b,c", "c,d")
    with transaction.atomic():
        edit_edge(None, "remove", "b", "cites", "c")
        edit_edge(None, "add", "d", "cites", "b")
        dump_project(tmp_path / "dump")
        transaction.set_rollback(True)
    import_history("decisions.csv", (tmp_path / "dump/decisions.csv").read_bytes())
    assert read()[1] == [("c", "cites", "d"), ("d", "cites", "b")]
    library.run("web", "a,Birch,10.1/b")
    library.run("links", "b,c", "a,c", "c,d")
    assert read()[1] == [("c", "cites", "d"), ("d", "cites", "a")]
    hiding = decisions.hide(None, "d")
    assert read()[1] == []
    undo(None, hiding)
    edit_edge(None, "add", "a", "cites", "c")
    edit_edge(None, "remove", "d", "cites", "a")
    assert read()[1] == [("a", "cites", "c"), ("c", "cites", "d")]
    assert not EdgeOverride.objects.exists()


def test_an_edge_to_a_concept_follows_it_and_keeps_its_relation(ingested):
    ingested.edit("project.yaml", "relations:", "relations:\n  about: {from: Course, to: Concept}")
    ingested.load()
    edit_edge(None, "add", "c1", "about", ACT + "cartography")
    assert ("c1", "about", ACT + "cartography") in ingested.graph().edges
    decide(None, "merge", "Move", references.redirected({ACT + "cartography": [ACT + "publishing"]}))
    assert [edge for edge in read()[1] if edge[1] == "about"] == [("c1", "about", ACT + "publishing")]
    assert [use.kind for use in references.uses([Reference(RefType.RELATION, "about")])] == ["edge"]


def test_what_the_schema_or_the_graph_rules_out_is_refused(ingested):
    catch_up()
    for action, message in [
        (lambda: create_record(None, "Corse", "x"), "Did you mean 'Course'"),
        (lambda: create_record(None, "Course", " "), "needs a name"),
        (lambda: create_record(None, "Course", "x", "c1"), "already has the id"),
        (lambda: create_record(None, "Course", "x", "a\nb"), "one line"),
        (lambda: create_record(None, "Course", "x", values={"year": ["soon"]}), "whole number"),
        (lambda: edit_edge(None, "add", "c1", "taught_by", "c2"), "goes from Item to Team"),
        (lambda: edit_edge(None, "add", "c1", "follows", "c9"), "No record has the id"),
        (lambda: edit_edge(None, "add", "c2", "follows", "c1"), "already an edge"),
        (lambda: edit_edge(None, "remove", "c1", "follows", "c2"), "There is no edge"),
    ]:
        with pytest.raises(PortalError, match=message):
            action()
    assert (NodeOverride.objects.count(), EdgeOverride.objects.count()) == (0, 0)
    edit_edge(None, "remove", "c2", "follows", "c1")
    with pytest.raises(ConflictError, match="Remove the edge follows"):
        edit_edge(None, "remove", "c2", "follows", "c1")
