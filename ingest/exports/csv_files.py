"""`nodes.csv` and `edges.csv`. They are for machines, and hold values unaltered."""

import csv
import json
from pathlib import Path
from typing import Any

from ingest.graph.fusion import Values
from ingest.graph.whole import Graph
from kgportal.snapshots import snapshot
from mappings.language.literals import typed
from mappings.schema.reading import Schema
from vocabularies.models import Concept

CONCEPT = "Concept"


def write_csv(folder: Path) -> dict[str, int]:
    """Gives the number of nodes and of edges."""
    with (
        snapshot(),
        (folder / "nodes.csv").open("w", newline="", encoding="utf-8") as node_file,
        (folder / "edges.csv").open("w", newline="", encoding="utf-8") as edge_file,
    ):
        nodes, edges = csv.writer(node_file), csv.writer(edge_file)
        nodes.writerow(["id", "label", "properties"])
        edges.writerow(["from", "to", "label", "relation", "undirected", "properties"])
        graph = Graph()
        schema = graph.fusion.schema
        labels, linked, edge_count = {}, set(), 0
        for node in graph.nodes():
            label = labels[node.id] = schema.types[node.type].label
            nodes.writerow([node.id, label, _json({"name": None} | _properties(schema, node.values))])
            for property, uri in graph.concepts_of(node):
                edges.writerow([node.id, uri, f"{label}-{CONCEPT}", property, "false", "{}"])
                linked.add(uri)
                edge_count += 1
        concepts = Concept.objects.filter(uses__gt=0).values_list(
            "uri", "label", "vocabulary__code", "status"
        )
        for uri, name, vocabulary, status in sorted(concepts):
            candidate = status == Concept.Status.CANDIDATE
            nodes.writerow(
                [uri, CONCEPT, _json({"name": name, "vocabulary": vocabulary, "candidate": candidate})]
            )
        for start, end, relation, values, _ in graph.edges():
            undirected, properties = _json(relation.undirected), _json(_properties(schema, values))
            edges.writerow(
                [start, end, f"{labels[start]}-{labels[end]}", relation.name, undirected, properties]
            )
            edge_count += 1
    return {"nodes": len(labels) + len(linked), "edges": edge_count}


def _properties(schema: Schema, values: Values) -> dict[str, Any]:
    properties = {}
    for name, texts in values.shown.items():
        property = schema.properties[name]
        converted = [typed(text, property.kind) for text in texts]
        properties[name] = converted if property.many else converted[0]
    return properties


_json = json.JSONEncoder(ensure_ascii=False).encode
