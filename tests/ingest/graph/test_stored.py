import os
import random
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage

from curation.records import decisions
from exchange.exports.writer import export
from ingest.graph import segments, tokens
from ingest.graph.index import upkeep
from ingest.graph.index.totals import count_edges, totals
from ingest.graph.index.upkeep import catch_up
from ingest.graph.stored import StoredGraph
from ingest.graph.whole import Graph
from ingest.models import IndexState
from kgportal.backups.backup import back_up
from kgportal.columnar.engine import Session
from kgportal.files import stored_files
from mappings.history.log import undo
from tests.fixtures.catalogue import ACT
from tests.fixtures.index import stored_records
from vocabularies.models import Concept


def matching(text, without=(), graph=None):
    graph = graph or StoredGraph()
    found = f"{graph.records} SEMI JOIN {graph.matching(text, without)} USING (n)"
    return graph.db.column(f"SELECT id FROM {found} ORDER BY 1")


def listed_files():
    graph = StoredGraph()
    return {file.name for each in graph.segments + graph.edge_segments for file in each.files.values()}


def test_sql_makes_the_words_that_a_query_is_made_into():
    generator, db = random.Random(0), Session()
    pieces = [*"aZ9_-' \t\0éİßﬁ人Ж§", "\u0301", "x" * 59]
    texts = {"".join(generator.choices(pieces, k=generator.randrange(6))) for _ in range(1500)}
    found = dict(db.all(f"FROM {tokens.with_words(db, db.table({'text': 'TEXT'}, zip(texts)))}"))
    assert found == {text: tokens.words(text) for text in texts}


def test_words_are_sought_outside_some_properties(ingested):
    catch_up()
    assert matching("2023 python") == matching("2023 python", ["name"]) == ["c4"]
    assert matching("2023 python", ["year"]) == matching("2023 python", ["keyword"]) == []
    assert matching("c4", ["name", "year", "keyword"]) == ["c4"]


def test_a_common_last_word_is_no_prefix(library, monkeypatch):
    library.run("press", "a,Ash ash", "b,Ash", "c,Ashen")
    catch_up()
    monkeypatch.setattr("ingest.graph.stored.COMMON", 2)
    assert (matching("ash"), matching("as"), matching("ash c")) == (["a", "b", "c"], [], [])
    monkeypatch.setattr("ingest.graph.stored.COMMON", 1)
    assert matching("ash") == ["a", "b"]


def test_the_concepts_of_records_are_those_of_the_graph(ingested):
    decisions.correct(None, "c1", "activity", ["publishing"])
    catch_up()
    stored, graph, uris = StoredGraph(), Graph.unstored(), dict(Concept.objects.values_list("id", "uri"))
    expected = {(node.id, *link) for node in graph.nodes() for link in graph.concepts_of(node)}

    def links(relation):
        rows = stored.db.all(f"SELECT id, property, concept FROM {relation} JOIN {stored.records} USING (n)")
        return {(id, property, uris[concept]) for id, property, concept in rows}

    assert ("c1", "activity", ACT + "publishing") in expected
    assert links(stored.concepts()) == expected
    assert links(stored.concepts(["keyword"])) == {each for each in expected if each[1] == "keyword"}
    analysing = Concept.objects.get(uri=ACT + "analysing")
    assert links(stored.concepts(concepts=[analysing.pk])) == {("c4", "activity", analysing.uri)}
    key = dict(stored_records("id, n"))["c1"]
    assert links(stored.only([key]).concepts()) == {each for each in expected if each[0] == "c1"}


def test_many_decisions_leave_few_segments_and_other_records_their_keys(library, monkeypatch):
    monkeypatch.setattr("ingest.graph.slices.SLICE", 20)
    monkeypatch.setattr(segments, "MOST_JOINED", 12)
    names = {f"r{n:02}": "Old" for n in range(40)}
    library.run("press", *(f"{id},{name}" for id, name in names.items()))
    catch_up()
    first, built = StoredGraph(), dict(stored_records("id, n"))
    assert len(first.segments) > 1
    changed = [f"r{n:02}" for n in (*range(12), 3, 30, 3)]
    for number, id in enumerate(changed):
        names[id] = f"New{number}"
        decisions.correct(None, id, "name", [names[id]])
        catch_up()
        assert stored_records("id, name") == list(names.items())
        assert matching("old") == [id for id, name in names.items() if name == "Old"]
    keys, last = dict(stored_records("id, n")), StoredGraph()
    assert {id for id in keys if keys[id] > first.last_key} == set(changed)
    assert all(keys[id] == built[id] for id in keys.keys() - changed)
    assert len(last.segments) <= len(first.segments) + 3
    assert all(each.outdated <= each.standing for each in last.segments)
    assert (last.counts.types, last.version != first.version) == ({"Paper": 40}, True)
    assert len(matching("old", graph=first)) == 40


def test_changes_during_a_build_are_not_lost(library, monkeypatch):
    monkeypatch.setattr("ingest.graph.slices.SLICE", 2)
    library.run("press", *(f"{id},Old" for id in "abcdef"))
    step, waiting = (
        upkeep._Build.step,
        [
            lambda: decisions.merge(None, ["a", "f"]),
            lambda: decisions.hide(None, "e"),
            lambda: library.run("web", "0,First", "z,Last"),
        ],
    )

    def interrupted(build):
        step(build)
        if waiting:
            waiting.pop(0)()

    monkeypatch.setattr(upkeep._Build, "step", interrupted)
    monkeypatch.setattr(decisions, "catch_up", lambda seconds: None)
    assert catch_up()
    assert not waiting
    assert stored_records("id, hidden") == [(id, id == "e") for id in "0abcdez"]
    assert totals()[:2] == ({"Paper": 4, "Work": 2}, 1)


def test_an_export_is_the_same_from_the_stored_graph(ingested, tmp_path, monkeypatch):
    monkeypatch.setattr("ingest.graph.slices.SLICE", 3)
    catch_up()
    decisions.correct(None, "c1", "activity", ["publishing"])
    decisions.merge(None, ["c2", "c4"])
    undo(None, decisions.hide(None, "c1"))
    decisions.hide(None, "c3")
    assert not Graph().stored
    fused = [export(format, tmp_path / f"fused-{format}") for format in ("parquet", "turtle")]
    catch_up()
    count_edges()
    monkeypatch.setattr("ingest.graph.votes.Votes.on", None)
    assert [export(format, tmp_path / f"stored-{format}") for format in ("parquet", "turtle")] == fused


@pytest.mark.parametrize("table", ["words", "edges"])
def test_a_damaged_file_is_made_again(ingested, table):
    catch_up()
    before, graph = totals(), ingested.graph()
    [name] = (name for name in listed_files() if name.endswith(f".{table}.parquet"))
    path = Path(default_storage.path(name))
    path.write_bytes(path.read_bytes()[::-1])
    assert ingested.graph() == graph
    assert catch_up()
    assert (totals(), matching("reading")) == (before, ["c1"])
    assert name not in listed_files()


def test_replaced_files_outlast_their_readers_and_are_then_swept(ingested):
    catch_up()
    reader = StoredGraph()
    decisions.hide(None, "c1")
    IndexState.objects.update(stamp={})
    catch_up()
    for _ in range(2):
        segments.sweep()
        assert matching("reading", graph=reader) == ["c1"]
    os.utime(default_storage.path(segments.UNLISTED), (0, 0))
    segments.sweep()
    assert set(stored_files("index/")) == listed_files()


def test_a_backup_leaves_the_stored_graph_out(ingested, tmp_path):
    catch_up()
    back_up(tmp_path / "backup.zip")
    names = ZipFile(tmp_path / "backup.zip").namelist()
    assert any("/parts/" in name for name in names)
    assert not any("/index/" in name for name in names)


def test_edges_are_the_same_in_ranges_of_their_starts(library, monkeypatch):
    library.run("links", "w2,p9", "p9,,Ash", "p1,w3,Elm", "w3,p1", "w3,nobody")
    library.run("web", "w1,ash,10.1/a,111,,,,ann", "w2,,,111|222,,,,ann", "w3,Oak,,,,,,bo")
    library.run("press", "p1,Ash,10.1/a,,2020,,,bo", "p9,Elm,10.1/e")
    whole = list(Graph().edges())
    monkeypatch.setattr("ingest.graph.slices.SLICE", 2)
    assert len(Graph().bounds) > 1
    assert len(whole) == 7
    assert list(Graph().edges()) == whole
