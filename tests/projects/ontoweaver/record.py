"""Writes `comparisons.json`. Run it, with a Python that has OntoWeaver, when `comparisons.yaml` changes."""

import contextlib
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent


def fused(elements):
    """The properties of equal elements, united as OntoWeaver's default fusion unites them."""
    united = defaultdict(lambda: defaultdict(set))
    for key, properties in elements:
        own = united[key]
        for name, values in properties.items():
            own[name].update(values if isinstance(values, list) else [values])
    return [
        (key, {name: sorted(each) for name, each in sorted(own.items()) if each})
        for key, own in sorted(united.items())
    ]


def graph(case, folder):
    import ontoweaver

    data, mapping = folder / case.get("file", "data.csv"), folder / "mapping.yaml"
    data.write_text(case["data"], encoding="utf-8")
    mapping.write_text(case["mapping"], encoding="utf-8")
    checked = "validate_output" in case["mapping"]
    nodes, edges = ontoweaver.extract(
        [(str(data), str(mapping))],
        affix=case.get("affix", "none"),
        validate_output=checked,
        raise_errors=False,
    )
    nodes = fused(((node.id, node.label), node.properties) for node in nodes)
    edges = fused(((edge.id_source, edge.label, edge.id_target), edge.properties) for edge in edges)
    return {
        "nodes": [{"id": id, "label": label, "properties": each} for (id, label), each in nodes],
        "edges": [{"from": a, "label": label, "to": b, "properties": each} for (a, label, b), each in edges],
    }


if __name__ == "__main__":
    cases = yaml.safe_load((HERE / "comparisons.yaml").read_text(encoding="utf-8"))
    # Importing OntoWeaver leaves a log in the working directory.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        lines = [
            f'"{name}": {json.dumps(graph(case, Path(folder)), ensure_ascii=False)}'
            for name, case in cases.items()
        ]
    (HERE / "comparisons.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
