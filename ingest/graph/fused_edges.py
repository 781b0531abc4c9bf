"""A fused edge, and how curators' picks and removals bear on it."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from ingest.graph.fusion import Fusion, Merges, Values
from ingest.models import EdgeOverride
from ingest.store.parts import Fact
from mappings.models import Relation

EdgeRow = tuple[str, str, str, str, tuple[Fact, ...]]
"""Start, end, relation, key and facts."""


class FusedEdge(NamedTuple):
    start: str
    end: str
    relation: Relation
    values: Values
    key: str = ""


Identity = tuple[str, str, str, str]
"""An edge's start, end, relation and key."""
Rulings = dict[Identity, list[EdgeOverride]]
Picks = dict[Identity, dict[str, EdgeOverride]]
"""By edge and property."""


def rulings_of(fusion: Fusion, overrides: Iterable[EdgeOverride], merges: Merges) -> Rulings:
    """Edge overrides by their merged ends, those of the lowest ids first."""
    rulings: Rulings = {}
    for override in sorted(overrides, key=attrgetter("start", "end")):
        if relation := fusion.schema.relations.get(override.relation):
            start = merges.lead(override.start)
            end = override.end if relation.to_concept else merges.lead(override.end)
            if relation.undirected and end < start:
                start, end = end, start
            rulings.setdefault((start, end, relation.name, override.key), []).append(override)
    return rulings


def picks_of(rulings: Rulings) -> Picks:
    """If merging makes two clash, the lowest ids' wins."""
    picks = {
        edge: {each.property: each for each in own[::-1] if each.property} for edge, own in rulings.items()
    }
    return {edge: own for edge, own in picks.items() if own}


def removals_in(rulings: Rulings) -> dict[Identity, EdgeOverride]:
    """The edges that curators removed. That outweighs an addition with which merging makes it clash."""
    return {edge: each for edge, own in rulings.items() for each in own if each.removes}


def fuse_edges(fusion: Fusion, rows: Iterable[EdgeRow], picks: Picks) -> list[FusedEdge]:
    """A few edges, by start, end, relation and key."""
    stated = defaultdict(list)
    for row in rows:
        # The term at which an edge ends is none of its values.
        stated[row[:4]].append([fact for fact in row[4] if isinstance(fact.value, str)])
    edges = sorted(stated)
    picked = [
        (n, name, each.value) for n, edge in enumerate(edges) for name, each in picks.get(edge, {}).items()
    ]
    fused = zip(edges, fusion.values([stated[edge] for edge in edges], picked), strict=True)
    relations = fusion.schema.relations
    return [FusedEdge(start, end, relations[name], values, key) for (start, end, name, key), values in fused]
