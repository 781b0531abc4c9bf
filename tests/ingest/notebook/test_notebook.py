import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from ingest.notebook import LossWarning, Portal, PortalError, map_frame
from tests.fixtures.catalogue import ACT, Catalogue

pytestmark = pytest.mark.one_database

ROOT = Path(__file__).resolve().parents[3]


def test_the_examples_in_the_docs_run_beside_an_event_loop_without_django(portal, tmp_path):
    Catalogue(tmp_path / "my-project")
    (tmp_path / "my-portal").symlink_to(portal.home)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    assert len(examples) == 2
    code = f"import asyncio\nasync def cell(): exec({''.join(examples)!r}, {{}})\nasyncio.run(cell())"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=portal.env, check=True)
    assert (tmp_path / "out" / "nodes" / "Course.parquet").exists()


@pytest.mark.filterwarnings("ignore:Vocabulary activities")
def test_a_frame_gives_what_the_portal_gives(ingested):
    folder = ingested.folder
    nodes, edges = map_frame(
        pd.read_csv(folder / "courses.csv"),
        folder / "sources" / "courses.yaml",
        folder / "project.yaml",
        tables={"activities": pd.read_csv(folder / "tables" / "activities.csv")},
    )
    graph = ingested.graph()
    assert {
        row.pop("id"): row for row in (row.dropna().to_dict() for _, row in nodes.iterrows())
    } == graph.nodes
    assert set(zip(edges["from"], edges["relation"], edges["to"], strict=True)) == graph.edges.keys()
    assert ("c4", "activity", f"{ACT}analysing") in graph.edges


def test_frames_as_pandas_makes_them_keep_their_values_and_losses_warn():
    frame = pd.DataFrame(
        {
            "id": [1.0, 2.0, None],
            "mixed": [7, "seven", None],
            "tags": [["a", 1], None, "b"],
            "when": pd.to_datetime(["2020-01-02", None, None]),
            "count": pd.array([3, None, 5], "Int64"),
        }
    ).set_index("id")
    properties = {"label": "mixed", "tags": "tags", "when": "when", "count": "count"}
    with pytest.warns(LossWarning, match="Row 3") as caught:
        nodes, edges = map_frame(
            frame, {"nodes": {"it": {"type": "Thing", "id": "id", "properties": properties}}}
        )
    assert nodes.iloc[0].dropna().to_dict() == {
        **{"id": "1", "label": "Thing", "label_2": "7", "tags": ["1", "a"]},
        **{"when": pd.Timestamp("2020-01-02"), "count": 3},
    }
    assert (len(nodes), len(edges)) == (2, 0)
    assert set(caught[0].message.notes["row"]) == {3}


def test_mistakes_raise_their_message(portal, tmp_path):
    frame = pd.DataFrame({"id": ["a"], "title": ["b"]})
    with pytest.raises(PortalError, match="Did you mean 'title'"):
        map_frame(frame, "nodes: {it: {type: Thing, id: id, name: titel}}")
    with pytest.raises(PortalError, match=r"pathlib\.Path"):
        map_frame(frame, "mapping.yaml")
    with pytest.raises(PortalError, match="Did you mean 'parquet'"):
        Portal(environment=portal.env).export("parket", tmp_path)
