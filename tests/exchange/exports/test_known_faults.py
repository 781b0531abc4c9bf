"""Faults that other graph-building tools have had in their exports."""

import csv

import pytest

from exchange.models.exports import FORMATS
from tests.exchange.exports.consumers import neo4j_arguments, read_neo4j


@pytest.fixture
def things(build):
    def ingest(records, **properties):
        node = {
            "type": "Thing",
            "id": "id",
            "name": "name",
            "properties": {name: name for name in properties},
        }
        edge = {"from": "it", "relation": "near", "to": {"type": "Thing", "id": "near"}}
        project = {"types": {"Thing": {}}, "properties": properties, "relations": {"near": {}}}
        build(project, {"nodes": {"it": node}, "edges": [edge]}, [{"near": ""} | each for each in records])

    return ingest


def everything_in(folder):
    return "".join(path.read_text() for path in folder.rglob("*.*") if path.name != "manifest.json")


def test_united_values_are_neither_characters_nor_a_python_list(things, exported):
    things([{"id": "n1", "origin": "north"}, {"id": "n1", "origin": "south"}], origin={"many": True})
    assert read_neo4j(exported("neo4j"))[0]["n1"][1] == {"origin": ["north", "south"]}
    for format in FORMATS.keys() - {"parquet"}:
        assert "'north'" not in everything_in(exported(format))


def test_an_id_that_holds_a_delimiter_stays_whole(things, exported):
    things([{"id": "salt;pepper", "near": "oil,vinegar"}, {"id": "oil,vinegar"}])
    nodes, edges = read_neo4j(folder := exported("neo4j"))
    assert nodes.keys() == {"salt;pepper", "oil,vinegar"}
    assert edges == [("salt;pepper", "near", "oil,vinegar", {})]
    assert '"salt;pepper","oil,vinegar"' in (folder / "edges_Thing_near_Thing.csv").read_text()


def test_quotes_in_values_are_doubled(things, exported):
    things([{"id": "a", "name": "baker's cyst"}, {"id": "b", "name": '3" probe'}])
    nodes, _ = read_neo4j(folder := exported("neo4j"))
    assert [values["name"] for _, values in nodes.values()] == ["baker's cyst", '3" probe']
    assert '"3"" probe"' in (folder / "nodes_Thing.csv").read_text()


def test_booleans_are_lower_case(things, exported):
    things([{"id": "d1", "approved": "True"}], approved={"type": "boolean"})
    with (exported("neo4j") / "nodes_Thing.csv").open() as file:
        assert next(csv.DictReader(file))["approved:boolean"] == "true"


def test_the_array_delimiter_is_one_that_no_item_holds(things, exported):
    things([{"id": "a", "moves": ["up;down", "left"]}], moves={"many": True})
    assert read_neo4j(folder := exported("neo4j"))[0]["a"][1] == {"moves": ["left", "up;down"]}
    assert "--array-delimiter=|" in neo4j_arguments(folder)


def test_a_null_becomes_no_word(things, exported):
    things([{"id": "k1", "owner": None}, {"id": "k2", "owner": "Ada"}], owner={})
    assert read_neo4j(exported("neo4j"))[0]["k1"] == (["Thing"], {})
    for format in FORMATS.keys() - {"parquet"}:
        text = everything_in(exported(format))
        assert "None" not in text
        assert "NaN" not in text
