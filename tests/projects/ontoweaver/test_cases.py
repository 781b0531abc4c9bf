"""Against the graphs that OntoWeaver 1.10.3 gives for its own test cases and for `comparisons.yaml`."""

import json
from pathlib import Path

import pytest
import yaml

from tests.conftest import SHARED

pytestmark = pytest.mark.one_database

HERE = Path(__file__).parent
CASES = sorted(path.parent.name for path in SHARED.glob("data/ontoweaver-cases/*/expected.json"))
COMPARISONS = yaml.safe_load((HERE / "comparisons.yaml").read_text(encoding="utf-8"))


def graph_of(got):
    assert got.conversion.unconverted == []
    return {id: (got.labels[id], each) for id, each in got.nodes.items()}, got.edges


def graph_in(expected):
    nodes = {node["id"]: (node["label"], node["properties"]) for node in expected["nodes"]}
    return nodes, {
        (edge["from"], edge["label"], edge["to"]): edge["properties"] for edge in expected["edges"]
    }


@pytest.mark.parametrize("name", CASES or ["simplest"])
def test_a_case_gives_ontoweavers_graph(name, shared, weave):
    case = shared / "data" / "ontoweaver-cases" / name
    expected = json.loads((case / "expected.json").read_text())
    options = {key: expected["options"][key] for key in ("affix", "separator")}
    got = weave.files(case / "mapping.yaml", case / expected["input"], **options)
    if "quirk" in expected:
        assert {id.lower() for id in got.nodes} == {node["id"].lower() for node in expected["nodes"]}
        assert len(got.edges) == len(expected["edges"])
    else:
        assert graph_of(got) == graph_in(expected)


@pytest.mark.parametrize("name", COMPARISONS)
def test_a_further_mapping_gives_ontoweavers_graph(name, weave):
    case = COMPARISONS[name]
    expected = json.loads((HERE / "comparisons.json").read_text(encoding="utf-8"))[name]
    got = weave(case["mapping"], case["data"], case.get("file", "data.csv"), affix=case.get("affix", "none"))
    assert graph_of(got) == graph_in(expected)
