"""Counts of the fused graph. Those of nodes follow each step of the index; edges are counted in one pass."""

import sys
from collections import Counter
from typing import NamedTuple

from ingest.graph.index import tokens
from ingest.graph.index.stamps import is_current
from ingest.graph.whole import Graph
from ingest.models import Edge
from ingest.models.search import IndexState, Listing
from kgportal.snapshots import snapshot

FEW_EDGES = 30_000
"""Up to here, a request counts them itself."""


class EdgeCount(NamedTuple):
    relation: str
    start: str
    end: str
    edges: int


class Totals(NamedTuple):
    types: dict[str, int]
    """By each node's own type, the commonest first."""
    hidden: int
    edges: list[EdgeCount]
    edges_current: bool


def nodes_by_type(state: IndexState) -> dict[str, int]:
    return {name[1:]: count for name, count in Counter(state.counts).most_common() if name.startswith("=")}


def totals() -> Totals:
    state = IndexState.get()
    if state.edges_step != state.step and not Edge.objects.all()[FEW_EDGES:].exists():
        count_edges()
        state = IndexState.get()
    edges = [EdgeCount(*each) for each in state.edge_counts]
    return Totals(
        nodes_by_type(state), state.counts.get(tokens.HIDDEN, 0), edges, state.edges_step == state.step
    )


def count_edges() -> None:
    """Does nothing unless the index is current, and the counts are not."""
    with snapshot():
        state = IndexState.get()
        if state.edges_step == state.step or not is_current():
            return
        listed = Listing.objects.values_list("node", "type").iterator(20_000)
        types = {node: sys.intern(type) for node, type in listed}
        counts = Counter((edge.relation.name, types[edge.start], types[edge.end]) for edge in Graph().edges())
    rows = [[*key, count] for key, count in counts.most_common()]
    IndexState.objects.filter(edges_step__lt=state.step).update(edge_counts=rows, edges_step=state.step)
