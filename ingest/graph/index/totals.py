"""Counts of the fused graph.

Node counts are updated with the index. Edges are counted in a separate pass, which also finds conflicts.
"""

from collections import Counter
from typing import NamedTuple

from django.db import transaction

from ingest.graph.index import tokens
from ingest.graph.signals import edges_counted
from ingest.graph.stamps import is_current
from ingest.graph.whole import Graph
from ingest.models import Conflict, IndexState
from ingest.store.reading import Store
from kgportal.db import bulk
from kgportal.snapshots import snapshot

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


def nodes_by_type(state: IndexState) -> dict[str, int]:
    return {name[1:]: count for name, count in Counter(state.counts).most_common() if name.startswith("=")}


def with_few_edges_counted() -> IndexState:
    """The index's state, after recounting the edges if that is due and they are few."""
    state = IndexState.get()
    if state.edges_step != state.step and Store.live().size("edges") <= FEW_EDGES:
        count_edges()
        return IndexState.get()
    return state


def totals() -> GraphTotals:
    state = with_few_edges_counted()
    edges = [EdgeCount(*each) for each in state.edge_counts]
    return GraphTotals(
        nodes_by_type(state), state.counts.get(tokens.HIDDEN, 0), edges, state.edges_step == state.step
    )


def count_edges() -> None:
    """Count the edges and store their conflicts, if the index is current and the counts are not."""
    counts: Counter[tuple[str, str, str]] = Counter()
    conflicts: set[tuple[str, str, str, str, str, bool]] = set()
    with snapshot():
        state = IndexState.get()
        if state.edges_step == state.step or not is_current():
            return
        graph = Graph()
        for edges, values in graph.edge_slices():
            shapes = f"SELECT relation, start_type, end_type, count(*) FROM {edges} GROUP BY ALL ORDER BY ALL"
            counts.update({row[:3]: row[3] for row in graph.db.all(shapes)})
            conflicts.update(
                graph.db.all(
                    f"""SELECT start_id, relation, end_id, key, property, len(shown) = 0
                    FROM {values} JOIN {edges} USING (n) WHERE len(outvoted) > 0"""
                )
            )
    rows = [[*key, count] for key, count in counts.most_common()]
    with transaction.atomic():
        behind = IndexState.objects.filter(edges_step__lt=state.step)
        if behind.update(edge_counts=rows, edges_step=state.step):
            _store(conflicts)
    edges_counted.send(IndexState)


def _store(conflicts: set[tuple[str, str, str, str, str, bool]]) -> None:
    columns = ("node", "relation", "end", "key", "property", "urgent")
    stored = {row[1:]: row[0] for row in Conflict.objects.exclude(relation="").values_list("id", *columns)}
    for some in bulk.batched(stored[each] for each in stored.keys() - conflicts):
        Conflict.objects.filter(id__in=some).delete()
    bulk.insert(Conflict, columns, sorted(conflicts - stored.keys()))
