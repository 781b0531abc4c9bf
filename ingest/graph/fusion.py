"""From all that records state of a node or an edge to what the graph shows."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from django.db import connection
from django.db.models import F, QuerySet
from django.db.models.functions import Collate

from ingest.models import Source, Statement
from mappings.models import EdgeEntry, Field, NodeEntry
from mappings.schema.reading import Schema


@dataclass(frozen=True, slots=True)
class Values:
    shown: dict[str, list[str]]
    """Canonical text by property, sorted. A single-valued property has one."""
    outvoted: dict[str, list[str]]
    """The values that lost a conflict."""
    terms: set[int]


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    type: str
    values: Values


def by_code_point(column: str) -> Collate | F:
    return Collate(column, "C") if connection.vendor == "postgresql" else F(column)


class Fusion:
    """It keeps what it read of the schema and the sources, so it serves one reading of the graph."""

    def __init__(self) -> None:
        self.schema = Schema.read()
        self.edge_entries = EdgeEntry.objects.select_related("relation", "start_type", "end_type").in_bulk()
        priorities = dict(Source.objects.values_list("mapping", "priority"))
        self._fields = {
            id: (property, priorities.get(mapping, 0))
            for id, property, mapping in Field.objects.values_list("id", "property__name", "mapping")
        }
        self._types = {
            id: (type, priorities.get(mapping, 0))
            for id, type, mapping in NodeEntry.objects.values_list("id", "type__name", "mapping")
        }

    def nodes(self, statements: QuerySet[Statement]) -> Iterator[Node]:
        """The nodes that these statements make, in the order of their ids."""
        rows = statements.order_by(by_code_point("node")).values_list("node", "entry", "facts")
        for id, group in groupby(rows.iterator(10_000), itemgetter(0)):
            _, entries, facts = zip(*group, strict=True)
            yield Node(id, self.type(entries), self.values(facts))

    def type(self, entries: Iterable[int]) -> str:
        """The most specific type. Among unrelated ones, the rule for single values decides."""
        votes = Counter(self._types[entry] for entry in entries)
        general = {above for type, _ in votes for above in self.schema.lineage[type][1:]}
        return _ranked({vote: count for vote, count in votes.items() if vote[0] not in general})[0]

    def values(self, facts: Iterable[str]) -> Values:
        """Fuse the `facts` of several statements."""
        votes: dict[str, dict[tuple[str, int], int]] = defaultdict(dict)
        terms = set()
        for text, count in Counter(facts).items():
            for field, value in {(fact[0], fact[1]) for fact in json.loads(text)}:
                if isinstance(value, int):
                    terms.add(value)
                else:
                    property, priority = self._fields[field]
                    votes[property][value, priority] = votes[property].get((value, priority), 0) + count
        shown, outvoted = {}, {}
        for property, cast in sorted(votes.items()):
            if self.schema.properties[property].many:
                shown[property] = sorted({value for value, _ in cast})
            else:
                winner, *losers = _ranked(cast)
                shown[property] = [winner]
                if losers:
                    outvoted[property] = losers
        return Values(shown, outvoted, terms)


def _ranked(votes: dict[tuple[str, int], int]) -> list[str]:
    """Values by their source's priority, then by how often that priority states them, then by code point."""
    order = sorted(votes, key=lambda vote: (-vote[1], -votes[vote], vote[0]))
    return list(dict.fromkeys(value for value, _ in order))
