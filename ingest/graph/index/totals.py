"""Counts of the fused graph.

Records are counted as they are stored. Edges are stored, counted and compared in a pass of their own.
"""

from collections import Counter
from typing import NamedTuple

from ingest.graph import segments
from ingest.graph.signals import edges_counted
from ingest.graph.stored import StoredGraph
from ingest.graph.whole import Graph
from ingest.models import IndexState
from ingest.store.reading import Store
from kgportal.snapshots import snapshot
from mappings.models.schema import CONCEPT_LABEL

FEW_EDGES = 30_000
"""Up to this many edges, a web request counts them. Beyond it, a task does."""


class EdgeCount(NamedTuple):
    relation: str
    start: str
    end: str
    edges: int


class GraphTotals(NamedTuple):
    types: dict[str, int]
    """By each node's own type, the commonest first."""
    hidden: int
    edges: list[EdgeCount]
    edges_current: bool
    conflicts: int


def totals() -> GraphTotals:
    """It first counts the edges again, if that is due and they are few."""
    if not (graph := StoredGraph()).has_current_edges and Store.live().size("edges") <= FEW_EDGES:
        count_edges()
        graph = StoredGraph()
    counts, shapes = graph.counts, graph.state.edge_counts
    edges = [
        EdgeCount(relation, start, end or CONCEPT_LABEL, count) for relation, start, end, count in shapes
    ]
    return GraphTotals(counts.types, counts.hidden, edges, graph.has_current_edges, counts.conflicts)


def count_edges() -> None:
    """Store and count the edges, with their conflicts, if the records are current and the edges are not."""
    counts: Counter[tuple[str, str, str]] = Counter()
    written = []
    with snapshot():
        if StoredGraph().has_current_edges or not (stored := (graph := Graph()).stored):
            return
        for edges, values, _ in graph.edge_slices():
            shapes = f"SELECT relation, start_type, end_type, count(*) FROM {edges} GROUP BY ALL ORDER BY ALL"
            counts.update({row[:3]: row[3] for row in graph.db.all(shapes)})
            tables = {"edges": edges, "edge_values": graph.db.keep(f"FROM {values}")}
            tables["edge_conflicts"] = f"""(
                SELECT start_id AS node, relation, end_id, key, property, len(shown) = 0 AS urgent
                FROM {tables["edge_values"]} JOIN {edges} USING (n) WHERE len(outvoted) > 0)"""
            written.append(segments.write(graph.db, 0, 0, tables))
            graph.db.drop(tables["edge_values"])
    rows, step = [[*key, count] for key, count in counts.most_common()], stored.state.step
    IndexState.objects.filter(edges_step__lte=step).update(
        edge_counts=rows, edge_segments=written, edges_step=step
    )
    edges_counted.send(IndexState)
