"""The whole graph as a stream, in a stable order. Read it inside `snapshot()`.

Memory grows with the terms, the overrides, the merged ids and the ends that edges name by id or `match`, but
not with the number of nodes or edges.
"""

import heapq
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

from django.db.models import Q

from ingest.graph.concepts import ConceptLinks
from ingest.graph.edge_ends import EndFinder, ends_in, referring
from ingest.graph.external_sort import sorted_on_disk
from ingest.graph.fusion import Fusion, Merges, Node, Values, by_code_point
from ingest.graph.merges import all_merges
from ingest.models import Edge, EdgeOverride, Statement
from mappings.models import Link, Relation

EdgeRow = tuple[str, str, str, str, str]
"""Start, end, relation, key and facts."""


class FusedEdge(NamedTuple):
    start: str
    end: str
    relation: Relation
    values: Values
    key: str = ""


Picks = dict[tuple[str, str, str, str], dict[str, EdgeOverride]]
"""By an edge's start, end, relation and key, and then by property."""


def picks_of(fusion: Fusion, overrides: Iterable[EdgeOverride], merges: Merges) -> Picks:
    """Index edge overrides by their merged ends. If merging makes two clash, the lowest ids' wins."""
    picks: Picks = {}
    for override in sorted(overrides, key=attrgetter("start", "end")):
        if relation := fusion.schema.relations.get(override.relation):
            start, end = merges.lead(override.start), merges.lead(override.end)
            if relation.undirected and end < start:
                start, end = end, start
            picks.setdefault((start, end, relation.name, override.key), {}).setdefault(
                override.property, override
            )
    return picks


def fuse_edges(fusion: Fusion, ordered: Iterable[EdgeRow], picks: Picks) -> Iterator[FusedEdge]:
    relations = fusion.schema.relations
    for (start, end, relation, key), grouped in groupby(ordered, itemgetter(0, 1, 2, 3)):
        group = iter(grouped)
        first, second = next(group), next(group, None)
        if second is None:
            values = fusion.single(first[4])
        else:
            values = fusion.values(row[4] for row in chain((first, second), group))
        if values.outvoted:
            _apply(picks.get((start, end, relation, key), {}), values)
        yield FusedEdge(start, end, relations[relation], values, key)


def _apply(picks: dict[str, EdgeOverride], values: Values) -> None:
    """A pick ends a conflict for as long as some row states the picked value."""
    for name, pick in picks.items():
        if name in values.outvoted and pick.value in (*values.shown.get(name, ()), *values.outvoted[name]):
            del values.outvoted[name]
            values.shown = dict(sorted((values.shown | {name: [pick.value]}).items()))


class Graph:
    """The whole fused graph."""

    def __init__(self) -> None:
        self.fusion = Fusion()
        used = Link.objects.filter(term__uses__gt=0)
        self._concepts = ConceptLinks(self.fusion, [used], self.fusion.overrides.values)

    @cached_property
    def merges(self) -> Merges:
        return all_merges(self.fusion, Statement.objects.live())

    def nodes(self) -> Iterator[Node]:
        return self.fusion.nodes(Statement.objects.live(), self.merges)

    def concepts_of(self, node: Node) -> list[tuple[str, str]]:
        """The property and URI of each concept that a node links to."""
        return self._concepts.of(node)

    def edges(self) -> Iterator[FusedEdge]:
        """By start, end, relation and key. Those whose ends need no resolving are sorted by the database."""
        entries = self.fusion.edge_entries
        picks = picks_of(self.fusion, self.fusion.edge_overrides, self.merges)
        if self.merges.leads:
            return fuse_edges(self.fusion, sorted_on_disk(self._resolved(Q())), picks)
        undirected = [id for id, entry in entries.items() if entry.relation.undirected]
        unresolved = referring(entries) | Q(entry__in=undirected)
        columns = ("start", "end", "entry__relation__name", "key")
        plain = Edge.objects.live().exclude(unresolved).order_by(*map(by_code_point, columns))
        rows: Iterable[EdgeRow] = plain.values_list(*columns, "facts").iterator(10_000)
        if hidden := self.fusion.overrides.hidden:
            rows = (row for row in rows if row[0] not in hidden and row[1] not in hidden)
        # heapq.merge costs next to nothing once its second stream has ended.
        return fuse_edges(self.fusion, heapq.merge(rows, sorted_on_disk(self._resolved(unresolved))), picks)

    def _resolved(self, which: Q) -> Iterator[EdgeRow]:
        entries, edges = self.fusion.edge_entries, Edge.objects.live()
        wanted = ends_in(edges.filter(referring(entries)), entries)
        finder = EndFinder(self.fusion, Statement.objects.live(), self.merges, wanted)
        stored = edges.filter(which).values_list("entry", "start", "end", "key", "facts")
        for id, start, end, key, facts in stored.iterator(10_000):
            if ends := finder.ends(entries[id], start, end):
                yield *ends, entries[id].relation.name, key, facts
