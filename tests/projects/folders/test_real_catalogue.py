import csv
import json
from collections import Counter
from pathlib import Path

from tests.fixtures.catalogue import Exported


def test_the_commands_give_the_expected_counts_and_a_second_run_changes_nothing(portal, shared, tmp_path):
    project = shared / "projects" / "ssh-catalogue"
    expected = json.loads((project / "expected.json").read_text())
    portal.run("load", project)
    runs = json.loads(portal.run("ingest", "--json").stdout)
    portal.run("export", "csv", tmp_path / "first")

    graph = Exported.read(tmp_path / "first")
    assert Counter(graph.nodes[id]["label"] for id in graph.records()) == expected["nodes"]
    assert Counter(relation for _, relation, _ in graph.edges) == expected["edges"]
    candidates = {id for id, node in graph.nodes.items() if node.get("candidate")}
    assert len(candidates) == expected["candidates"] == sum(run["new_candidates"] for run in runs)
    logged = [
        row for run in runs for row in csv.DictReader(Path(run["log"]).read_text("utf-8-sig").splitlines())
    ]
    assert {row["concept"] for row in logged} == candidates
    assert all(row["record"] and row["field"] for row in logged)
    tadirah = "Vocabulary.objects.get(code='tadirah2').concepts.count()"
    assert portal.python(f"from vocabularies.models import Vocabulary; print({tadirah})") == "169"

    assert [run["new_candidates"] for run in json.loads(portal.run("ingest", "--json").stdout)] == [0, 0]
    portal.run("export", "csv", tmp_path / "second")
    for name in ("nodes.csv", "edges.csv"):
        assert (tmp_path / "second" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()
