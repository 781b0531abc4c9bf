import json
import random
from itertools import permutations

import pytest
from django.db import transaction

from curation.records import decisions
from ingest.graph.disagreements import DisagreementFinder
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.graph.whole import Graph
from ingest.models import Source
from ingest.models.search import IndexState
from ingest.runs.execution import run_here
from ingest.runs.publication import roll_back
from kgportal.errors import ConflictError, PortalError
from mappings.history.log import undo
from projects.folders.load import load_project
from tests.fixtures.index import stored_conflicts, stored_records
from tests.ingest.graph.library import read


def test_nodes_merge_on_a_property_transitively_and_edges_follow(library):
    library.run("links", "w2,p9", "p9,,Ash")
    library.run("web", "w1,ash,10.1/a,111,,,,ann", "w2,,,111|222,,,,ann")
    library.run("press", "p1,Ash,10.1/a,,2020,,,bo", "p9,Elm,10.1/e")
    nodes, edges = read()
    assert list(nodes) == ["ann", "bo", "p1", "p9"]
    assert (nodes["p1"].merged, nodes["p1"].type, nodes["p1"].rival_types) == (("w1", "w2"), "Paper", ())
    assert nodes["p1"].values.shown["isbn"] == ["111", "222"]
    assert edges == [
        ("p1", "by", "ann"),
        ("p1", "by", "bo"),
        ("p1", "cites", "p9"),
        ("p1", "resembles", "p9"),
    ]

    library.run("web", "w2,,,111|222,,,,ann")
    nodes, edges = read()
    assert list(nodes) == stored_records()
    assert ("w2", "cites", "p9") in edges


def test_one_source_can_give_an_id_its_type_and_another_its_value(library):
    library.catalogue.write("extra.csv", "id,doi\nw2,10.1/a\nw3,10.1/a\n")
    library.catalogue.write(
        "sources/extra.yaml",
        "fetch: {file: extra.csv}\nnodes: {one: {type: Person, id: id, properties: {doi: doi}}}",
    )
    library.catalogue.load()
    library.catalogue.ingest("extra")
    library.run("web", "w1,Ash,10.1/a")
    assert list(read()[0]) == ["w1", "w2", "w3"]

    library.run("web", "w1,Ash,10.1/a", "w2,Ash")
    assert {id: node.merged for id, node in read()[0].items()} == {"w1": ("w2",), "w3": ()}


def test_each_property_fuses_by_its_rule(library):
    library.run("press", "a,Ash,,,2020,1-9,Short")
    library.run("web", "a,Ash,,,2021,1-10,A longer one", "a,Ash,,,2021")
    values = read()[0]["a"].values
    assert values.shown == {"abstract": ["A longer one"], "name": ["Ash"], "year": ["2020"]}
    assert values.outvoted == {"abstract": ["Short"], "pages": ["1-9", "1-10"], "year": ["2021"]}
    assert [each.property for each in stored_conflicts()] == ["pages", "abstract", "year"]

    pick = decisions.correct(None, "a", "pages", ["1-10"])
    decisions.correct(None, "a", "year", ["2020"])
    assert read()[0]["a"].values.shown["pages"] == ["1-10"]
    assert [each.property for each in stored_conflicts()] == ["abstract"]
    undo(None, pick)
    assert "pages" not in read()[0]["a"].values.shown


def test_unrelated_types_conflict_until_one_is_picked(library):
    library.run("press", "a,Ash,,,,,,b")
    library.run("web", "b,Beech")
    library.run("links", "a,b")
    nodes, edges = read()
    assert (nodes["b"].type, nodes["b"].rival_types) == ("Person", ("Work",))
    assert [each.property for each in stored_conflicts()] == [""]
    assert ("a", "cites", "b") not in edges
    with pytest.raises(PortalError, match="Choose among"):
        decisions.pick_type(None, "b", "Paper")
    decisions.pick_type(None, "b", "Work")
    assert ("a", "cites", "b") in read()[1]
    assert not stored_conflicts()


def test_separating_and_merging_last_and_can_be_undone(library):
    library.run("press", "a,Ash,d1", "b,Ash,d1", "c,Ash,d1", "e,Elm")
    apart = decisions.separate(None, "a")
    library.run("press", "a,Ash,d1,,1999", "b,Ash,d1", "c,Ash,d1", "e,Elm")
    assert [node.ids for node in read()[0].values()] == [("a",), ("b", "c"), ("e",)]
    merged = decisions.merge(None, ["e", "c"])
    assert read()[0]["b"].merged == ("c", "e")
    with pytest.raises(ConflictError, match="already one"):
        decisions.merge(None, ["b", "e"])
    undo(None, apart)
    undo(None, merged)
    assert [node.ids for node in read()[0].values()] == [("a", "b", "c"), ("e",)]


def test_those_merged_by_hand_stay_together_without_the_one_that_joined_them(library):
    library.run("press", "a,Ash", "b,Beech", "c,Cedar", "e,Elm")
    library.run("links", "e,a")
    decisions.merge(None, ["a", "b", "c"])
    library.run("press", "b,Beech", "c,Cedar", "e,Elm")
    nodes, edges = read()
    assert (list(nodes), edges) == (["b", "e"], [("e", "cites", "b")])
    decisions.separate(None, "a")
    nodes, edges = read()
    assert (nodes["b"].merged, edges) == (("c",), [])


def test_a_match_follows_corrections_merges_and_hiding(library):
    library.run("press", "a,Ash", "b,Ash", "e,Elm")
    assert library.run("links", "e,,Ash").waiting_edges == 1
    assert read()[1] == []
    for decide in (
        lambda: decisions.hide(None, "b"),
        lambda: decisions.merge(None, ["a", "b"]),
        lambda: decisions.correct(None, "b", "name", ["Beech"]),
    ):
        decision = decide()
        assert read()[1] == [("a", "resembles", "e")]
        undo(None, decision)


def test_rows_that_share_an_id_but_disagree(library):
    run = library.run("web", "a,Ash,,1,2020", "a,Ash,,2,2021", "b,Beech,,1", "b,Beech,,2,2020")
    [found] = DisagreementFinder(run).of_nodes()
    assert (found.file, found.row, found.field, found.value) == ("web.csv", 3, "work.year", "a")
    assert "row 2, but they disagree on year: “2020” and “2021”" in found.reason


def test_a_repeated_node_keeps_every_occurrence_and_every_value_whole(library):
    library.run("web", "g1,,,north", "g1,,,south,2")
    assert read()[0]["g1"].values.shown == {"isbn": ["north", "south"], "year": ["2"]}


def indexed():
    catch_up()
    return (
        stored_records("* EXCLUDE (n, entries)"),
        stored_conflicts(),
        IndexState.get().counts,
    )


@pytest.mark.parametrize("seed", range(2))
def test_the_index_and_the_graph_do_not_depend_on_the_way_there(library, seed, monkeypatch):
    monkeypatch.setattr("ingest.graph.slices.SLICE", 3)
    monkeypatch.setattr("ingest.graph.index.upkeep.NODES_PER_STEP", 3)
    monkeypatch.setattr("ingest.graph.index.upkeep.FEW_STATEMENTS", 3)
    pick = random.Random(seed).choice

    def rows():
        return [
            f"{pick('abcdefgh')},{pick('XYZ')},{pick('123456')},,{pick('12')},,,{pick('pq')}"
            for _ in range(5)
        ]

    with transaction.atomic():
        for _ in range(3):
            final = {"press": rows(), "web": rows()}
            for name, some in final.items():
                library.run(name, *some)
                catch_up()
        mistake = library.run("web", *rows())
        catch_up()
        roll_back(None, mistake)
        library.run("web", *final["web"])
        nodes, edges = read()
        stepwise = {id: (node.ids, node.type, node.values) for id, node in nodes.items()}, edges, indexed()
        transaction.set_rollback(True)
    for name in ("web", "press"):
        library.run(name, *reversed(final[name]))
    nodes, edges = read()
    assert (
        {id: (node.ids, node.type, node.values) for id, node in nodes.items()},
        edges,
        indexed(),
    ) == stepwise


def test_the_diseases_in_any_order_of_their_sources(db, shared):
    folder = shared / "projects/diseases"
    expected = json.loads((folder / "expected.json").read_text())
    load_project(folder)
    for order in permutations(Source.objects.values_list("name", flat=True)):
        with transaction.atomic():
            assert {run_here(Source.objects.get(name=name)).status for name in order} == {"succeeded"}
            nodes, edges = list(Graph().nodes()), list(Graph().edges())
            assert (len(nodes), len(edges)) == (expected["nodes"]["DIS"], expected["edges"]["resembles"])
            assert sum("mesh" in node.values.shown for node in nodes) == 133
            catch_up()
            id = edges[0].end
            assert Part([id]).edges() == [edge for edge in edges if id in edge[:2]]
            transaction.set_rollback(True)


def test_a_fused_node_names_each_of_its_sources(library, viewer_api):
    library.run("press", "n1,Ash")
    library.run("web", "n1,Ash", "n2,Elm")
    listed = viewer_api.get("/api/v1/records/").json()["results"]
    assert {each["id"]: each["sources"] for each in listed} == {"n1": ["press", "web"], "n2": ["web"]}
    [name] = viewer_api.get("/api/v1/records/record/", {"id": "n1"}).json()["properties"]
    assert [origin["place"]["source"] for origin in name["values"][0]["origins"]] == ["press", "web"]


def test_records_with_long_texts_are_fused_a_few_at_a_time(library, monkeypatch):
    monkeypatch.setattr("ingest.graph.slices.SLICE_BYTES", 20_000)
    texts = {f"w{n:02}": random.Random(n).randbytes(5000).hex() for n in range(20)}
    library.run("web", *(f"{id},,,,,,{text}" for id, text in texts.items()))
    graph = Graph()
    assert max(graph.db.value(f"SELECT count(*) FROM {some.nodes}") for some in graph.node_slices()) <= 4
    assert {node.id: node.values.shown["abstract"][0] for node in graph.nodes()} == texts
