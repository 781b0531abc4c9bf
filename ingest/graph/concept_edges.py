"""Finding records by the concepts at which their edges end."""

from ingest.graph.stored import StoredGraph
from ingest.graph.whole import Graph
from mappings.models import Relation
from vocabularies.hierarchy import uris_below
from vocabularies.models import Concept


def starts_of_edges_to(stored: StoredGraph, concept: Concept, *, narrower: bool = False) -> str:
    """A relation with the `n` of each record that has an edge to a concept, or also to one below it."""
    if not (relations := list(Relation.objects.filter(to_concept=True).values_list("name", flat=True))):
        return stored.db.table({"n": "BIGINT"}, ())
    graph, uris = Graph(), {concept.uri, *(uris_below(concept) if narrower else ())}
    ending = f"{graph.db.among('relation', relations)} AND {graph.db.among('end_id', uris)}"
    ids: set[str] = set()
    for some in graph.edge_slices():
        ids.update(graph.db.column(f"SELECT DISTINCT start_id FROM {some.edges} WHERE {ending}"))
    return f"(SELECT n FROM {stored.records_with(ids)})"
