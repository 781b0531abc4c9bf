"""The whole graph as a stream, in a stable order. Read it inside `snapshot()`."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import Q

from ingest.graph.ends import REFERRING, Finder, references
from ingest.graph.fusion import Fusion, Node, Values, by_code_point
from ingest.models import Edge, Statement
from mappings.models import Link, Relation


class FusedEdge(NamedTuple):
    start: str
    end: str
    relation: Relation
    values: Values
    key: str = ""


class Graph:
    def __init__(self) -> None:
        self.fusion = Fusion()
        self._links: dict[int, list[tuple[str, str]]] = defaultdict(list)
        used = Link.objects.filter(term__uses__gt=0)
        for term, property, uri in used.values_list("term", "property__name", "concept__uri"):
            self._links[term].append((property, uri))

    def nodes(self) -> Iterator[Node]:
        return self.fusion.nodes(Statement.objects.live())

    def concepts_of(self, node: Node) -> list[tuple[str, str]]:
        """The property and URI of each concept that a node links to."""
        return sorted({link for term in node.values.terms for link in self._links.get(term, ())})

    def edges(self) -> Iterator[FusedEdge]:
        """By start, end and relation. The database sorts those whose ends are final as they are stored."""
        entries = self.fusion.edge_entries
        unsettled = REFERRING | Q(entry__relation__undirected=True)
        order = map(by_code_point, ("start", "end", "entry__relation__name", "key"))
        plain = Edge.objects.live().exclude(unsettled).order_by(*order)
        rows = heapq.merge(
            plain.values_list("start", "end", "entry__relation__name", "key", "facts").iterator(10_000),
            sorted(self._settled(unsettled)),
            key=itemgetter(0, 1, 2, 3),
        )
        relations = {entry.relation.name: entry.relation for entry in entries.values()}
        for (start, end, relation, key), group in groupby(rows, itemgetter(0, 1, 2, 3)):
            yield FusedEdge(start, end, relations[relation], self.fusion.values(row[4] for row in group), key)

    def _settled(self, which: Q) -> Iterator[tuple[str, str, str, str, str]]:
        entries = self.fusion.edge_entries
        stored = Edge.objects.live().filter(which).values_list("entry", "start", "end", "key", "facts")
        rows = [
            (entries[entry], references(entries[entry], start, end), key, facts)
            for entry, start, end, key, facts in stored
        ]
        finder = Finder(self.fusion, Statement.objects.live(), (end for _, ends, *_ in rows for end in ends))
        for entry, ends, key, facts in rows:
            match [finder.nodes(end) for end in ends]:
                case [[start], [end]]:
                    if entry.relation.undirected:
                        start, end = sorted((start, end))
                    yield start, end, entry.relation.name, key, facts
