"""After each kind of change, the index that followed by delta equals one that is rebuilt."""

import random

import pytest

from curation.records import decisions
from exchange.models.rdf import SparqlState
from exchange.sparql import upkeep
from exchange.triplestore import curated_graph, lag, store, sync
from ingest.models import Source
from ingest.runs.publication import roll_back
from mappings.decisions import candidates
from mappings.history import log
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject

BASE = "https://example.org/test/"
PEOPLE = """
    priority: 1
    fetch: {file: people.csv}
    nodes:
      team: {type: Team, id: id, name: name, properties: {summary: code, keyword: topic}}
    edges:
      - {from: {type: Course, id: course}, relation: taught_by, to: team, properties: {year: since}}
      - {from: {type: Course, id: course}, relation: taught_by, to: {type: Team, match: {name: partner}}}
    """


@pytest.fixture
def indexed(index, ingested):
    index.work()
    return ingested


@pytest.fixture
def by_delta(index, monkeypatch):
    """Like `index.check`, and the catching up may not rebuild."""

    def check():
        with monkeypatch.context() as patch:
            patch.delattr(curated_graph, "rebuild")
            index.work()
        index.check()

    return check


def test_a_sources_graph_traces_nodes_and_keeps_outvoted_values(index, indexed):
    indexed.write("sources/people.yaml", PEOPLE)
    indexed.write("people.csv", "id,name,code,topic,course,since,partner\nteam:Map room,Maps,,,,,\n")
    indexed.load()
    indexed.ingest("people")
    index.check()
    team = f"<{BASE}team%3AMap%20room>"
    assert index.values(f"{team} rdfs:label ?x") == ["Maps"]
    assert index.values(f"GRAPH <urn:kgportal:source:courses> {{ {team} rdfs:label ?x }}") == ["Map room"]
    traced = (
        f"<{BASE}c2> prov:wasDerivedFrom [ prov:atLocation ?x ; prov:wasGeneratedBy [ a prov:Activity ] ]"
    )
    assert index.values(f"GRAPH <urn:kgportal:source:courses> {{ {traced} }}") == ["courses.csv:3"]


def test_a_triple_that_is_also_submitted_shows_once(index, indexed, graph):
    submission = index.submit(f"<{BASE}c1> kg:year 2021 . <{ACT}ner> a skos:Concept .")
    both = f"{{ <{BASE}c1> kg:year ?x }} UNION {{ <{ACT}ner> a ?x }}"
    assert len(index.values(both)) == 2
    index.withdraw(submission)
    assert len(index.values(both)) == 2


def test_runs_and_rollbacks(index, indexed, by_delta):
    indexed.edit("courses.csv", "c1,Reading at a distance,2021,analysing|presenting", "c9,New,2024,singing")
    run = indexed.ingest()
    assert lag.measure().state == "behind"
    by_delta()
    assert index.values("?s kg:follows ?x") == []
    roll_back(None, run)
    by_delta()
    assert index.values("?s kg:follows ?x") == [f"{BASE}c1"] * 2
    run = indexed.ingest()
    index.work()
    roll_back(None, run)
    indexed.edit("courses.csv", "c9", "c8")
    indexed.ingest()
    index.check()


def test_decisions_and_their_undoing(index, indexed, by_delta, curator):
    before = index.everything()
    for decide in (
        lambda: map_to(curator, [f"{KEYWORDS}presenting"], [f"{ACT}publishing"]),
        lambda: reject(curator, [f"{KEYWORDS}python"]),
        lambda: candidates.approve(curator, [f"{KEYWORDS}maps"]),
        lambda: decisions.hide(curator, "c1"),
        lambda: decisions.merge(curator, ["team:Text lab", "team:Map room"]),
        lambda: decisions.correct(curator, "c2", "year", ["1999"]),
    ):
        decision = decide()
        by_delta()
        assert index.everything() != before
        log.undo(curator, decision)
        by_delta()
        assert index.everything() == before


def test_new_versions_of_a_vocabulary_and_of_the_schema(index, indexed):
    indexed.edit("activities.ttl", "skos:broader :analysing", "skos:broader :publishing")
    indexed.edit("activities.ttl", ":alignment a", ":linking a")
    indexed.load()
    index.check()
    assert index.values("?x skos:narrower ?y") == [f"{ACT}publishing"]
    indexed.edit(
        "project.yaml", "year: {type: integer}", "year: {type: integer, iri: 'https://example.com/year'}"
    )
    indexed.load()
    index.check()
    assert len(index.values("?s :year ?x")) == 4


@pytest.mark.parametrize("seed", range(2))
def test_random_runs_with_merges_and_matches(indexed, index, by_delta, seed):
    choose = random.Random(seed).choice
    indexed.edit("project.yaml", "Team: {code: TEAM}", "Team: {merge_on: [summary]}")
    indexed.write("sources/people.yaml", PEOPLE)
    options = [["t1", "t2", "t3", "t4"], "ABC", "xyzw", ["maps", "art"], ["c1", "c2", "c7"], "12", "ABC"]
    rows = [",".join(map(choose, options)) for _ in range(4)]
    for step in range(6):
        rows[choose(range(4))] = ",".join(map(choose, options))
        indexed.write("people.csv", "\n".join(["id,name,code,topic,course,since,partner", *rows]))
        indexed.load()
        indexed.ingest("people")
        by_delta() if step else index.check()


def test_a_store_that_was_wiped_or_is_ahead_of_the_database_is_rebuilt(index, indexed, graph):
    before, backup = index.everything(), SparqlState.get()
    store.clear()
    assert lag.measure().state == "building"
    index.work()
    assert index.everything() == before
    store.update("INSERT DATA { <urn:a> <urn:b> <urn:c> }")
    backup.save()
    index.work()
    assert index.everything() == before


def test_a_large_change_is_loaded_in_bulk_and_keeps_the_submissions(index, indexed, graph, monkeypatch):
    index.submit("<urn:a> <urn:b> 7 .")
    indexed.edit("courses.csv", "c1,Reading at a distance,2021", "c9,New,2024")
    indexed.ingest()
    monkeypatch.setattr(sync, "FEW_ROWS", 0)
    monkeypatch.setattr(sync, "LARGE_SHARE", 0.1)
    monkeypatch.setattr(curated_graph, "MANY", 5)
    monkeypatch.delattr(curated_graph, "follow")
    monkeypatch.delattr(curated_graph.updates, "removal")
    index.check()
    assert index.values(f"{{ <urn:a> <urn:b> ?x }} UNION {{ <{BASE}c9> kg:year ?x }}") == ["2024", "7"]


def test_any_text_is_loaded_in_bulk_as_the_translator_writes_it(index, indexed, by_delta, monkeypatch):
    monkeypatch.setattr("ingest.graph.slices.SLICE", 2)
    indexed.edit("courses.csv", "c1,Reading at a distance", '"c 1/é>","A ""b"", \\n\\ .\nc\td\x01 😀"')
    indexed.ingest()
    by_delta()
    [name] = index.values(f"<{BASE}c%201%2F%C3%A9%3E> rdfs:label ?x")
    assert name.startswith('A "b", \\n\\ .')
    quads = "CONSTRUCT { ?s ?p ?o } { GRAPH ?g { ?s ?p ?o } }"
    loaded, describer = store.construct(quads), curated_graph.NodeDescriber()
    written = describer.everything(curated_graph.Part(describer.fusion.store.node_ids()))
    assert set().union(*written.values()) <= loaded


def test_a_failing_update_is_shown(index, indexed, monkeypatch, viewer_client):
    monkeypatch.delattr(curated_graph, "rebuild")
    Source.objects.update(priority=5)
    upkeep.keep_up()
    assert "Index not updating" in viewer_client.get("/query/").text
