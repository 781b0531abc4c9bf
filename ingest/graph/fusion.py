"""Fusion: combining all that rows state of a node or an edge into one set of values."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from django.db import connection
from django.db.models import F, QuerySet
from django.db.models.functions import Collate

from ingest.graph.external_sort import sorted_on_disk
from ingest.graph.overrides import Correction, NodeOverrides
from ingest.models import EdgeOverride, MergeOverride, Source, Statement
from mappings.models import NAME, EdgeEntry, Field, NodeEntry, Property
from mappings.models.schema import Schema

FUSION_REVISION = 2
"""Raise it when a release fuses or merges the same statements differently, to rebuild both indexes."""

Votes = dict[tuple[str, int], int]
"""How often each value is stated at each priority."""

_parse = json.JSONDecoder().raw_decode


@dataclass(slots=True)
class Values:
    shown: dict[str, list[str]]
    """The values in the graph, by property, as sorted canonical text."""
    outvoted: dict[str, list[str]]
    """The values that lost a conflict, the strongest first. A curator's pick ends the conflict."""
    terms: set[int]


@dataclass(slots=True)
class Node:
    """A record: one node of the fused graph."""

    id: str
    type: str
    values: Values
    merged: tuple[str, ...] = ()
    """The other ids that are merged into it."""
    entries: tuple[int, ...] = ()
    """The mapping entries that state it."""
    rival_types: tuple[str, ...] = ()
    corrections: dict[str, Correction] | None = None
    hidden: bool = False

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.merged)

    @property
    def name(self) -> str:
        return self.values.shown.get(NAME, [self.id])[0]


@dataclass(frozen=True)
class Merges:
    leads: dict[str, str]
    """From each merged id to its node's own id, the lead."""
    others: dict[str, tuple[str, ...]]
    """From each lead to the ids that are merged into it."""

    def lead(self, id: str) -> str:
        return self.leads.get(id, id)

    def group(self, id: str) -> tuple[str, ...]:
        lead = self.lead(id)
        return (lead, *self.others.get(lead, ()))


NO_MERGES = Merges({}, {})


def by_code_point(column: str) -> Collate | F:
    """Makes the database sort a column as Python does."""
    return Collate(column, "C") if connection.vendor == "postgresql" else F(column)


class Fusion:
    """Applies the fusion rules. It caches the schema, priorities and overrides: make one for each read."""

    def __init__(self) -> None:
        self.schema = Schema.read()
        priorities = dict(Source.objects.values_list("mapping", "priority"))
        self.fields = {
            id: (property, priorities.get(mapping, 0))
            for id, property, mapping in Field.objects.values_list("id", "property__name", "mapping")
        }
        """Each field's property and priority."""
        self.entries = {
            id: (type, priorities.get(mapping, 0))
            for id, type, mapping in NodeEntry.objects.values_list("id", "type__name", "mapping")
        }
        """Each node entry's type and priority."""
        self._many = {name for name, property in self.schema.properties.items() if property.many}
        numeric = (Property.Kind.INTEGER, Property.Kind.NUMBER)
        self._orders = {
            name: _by_number for name, each in self.schema.properties.items() if each.kind in numeric
        }
        """The sort key of each property that needs one. Canonical dates sort by time as they are."""
        self._properties = {id: property for id, (property, _) in self.fields.items()}

    @cached_property
    def edge_entries(self) -> dict[int, EdgeEntry]:
        return EdgeEntry.objects.select_related("relation", "start_type", "end_type").in_bulk()

    @cached_property
    def overrides(self) -> NodeOverrides:
        return NodeOverrides()

    @cached_property
    def merge_overrides(self) -> dict[tuple[str, str, str], bool]:
        """By type, property and value: whether a curator confirmed or dismissed merging on it."""
        rows = MergeOverride.objects.values_list("type", "property", "value", "merges")
        return {row[:3]: row[3] for row in rows}

    @cached_property
    def edge_overrides(self) -> list[EdgeOverride]:
        return list(EdgeOverride.objects.all())

    def nodes(self, statements: QuerySet[Statement], merges: Merges = NO_MERGES) -> Iterator[Node]:
        """The nodes that these statements make, in the order of their ids, without the hidden ones."""
        rows = statements.values_list("node", "entry", "facts")
        if merges.leads:
            fused = self.fuse(rows.iterator(10_000), merges)
        else:
            fused = self._fuse_sorted(rows.order_by(by_code_point("node")).iterator(10_000), merges)
        return (node for node in fused if not node.hidden)

    def fuse(self, rows: Iterable[tuple[str, int, str]], merges: Merges) -> Iterator[Node]:
        """Fuse statements, given as (id, entry, facts), into nodes: in the order of ids, hidden ones too."""
        lead = merges.leads.get
        ordered = sorted_on_disk((lead(id, id), entry, facts) for id, entry, facts in rows)
        return self._fuse_sorted(ordered, merges)

    def _fuse_sorted(self, rows: Iterable[tuple[str, int, str]], merges: Merges) -> Iterator[Node]:
        altered, others = self.overrides.altered, merges.others
        for id, grouped in groupby(rows, itemgetter(0)):
            group = iter(grouped)
            first, second = next(group), next(group, None)
            if second is None:
                node = Node(id, self.entries[first[1]][0], self.single(first[2]), (), (first[1],))
            else:
                node = self._of_several(id, Counter(chain((first, second), group)))
            if id in others or id in altered:
                node.merged = others.get(id, ())
                self._apply_overrides(node)
            yield node

    def _of_several(self, id: str, rows: Mapping[tuple[str, int, str], int]) -> Node:
        entries: Counter[int] = Counter()
        facts: Counter[str] = Counter()
        for (_, entry, text), count in rows.items():
            entries[entry] += count
            facts[text] += count
        type, *rivals = self.types(entries)
        return Node(id, type, self._voted(facts), (), tuple(sorted(entries)), tuple(rivals))

    def _apply_overrides(self, node: Node) -> None:
        node.hidden = not self.overrides.hidden.isdisjoint(node.ids)
        if (type := self.overrides.type(node.ids)) in (node.type, *node.rival_types):
            node.type, node.rival_types = str(type), ()
        node.corrections = {
            name: correction
            for name, correction in self.overrides.corrections(node.ids).items()
            if name in self.schema.properties
        }
        node.values.terms -= self.overrides.terms_taken_out(node.ids)
        shown = node.values.shown
        for name, correction in node.corrections.items():
            if self.schema.properties[name].takes_concepts:
                continue
            node.values.outvoted.pop(name, None)
            if rivals := self.overrides.rival_values(node.ids, name):
                node.values.outvoted[name] = rivals
            stated = shown.pop(name, [])
            if "value" in correction:
                texts = [] if correction["value"] is None else [correction["value"]]
            else:
                texts = sorted(
                    {*stated, *correction["add"]} - {*correction["remove"]}, key=self._orders.get(name)
                )
            if texts:
                shown[name] = texts if name in self._many else texts[:1]
        node.values.shown = dict(sorted(shown.items()))

    def type(self, entries: Mapping[int, int], ids: Iterable[str]) -> str:
        """The type of a node with these ids, from how often each entry states it."""
        types = self.types(entries)
        picked = self.overrides.type(ids) if len(types) > 1 else None
        return picked if picked is not None and picked in types else types[0]

    def types(self, entries: Mapping[int, int]) -> list[str]:
        """The most specific of the stated types. Unrelated ones are ranked as conflicting values are."""
        if len(entries) == 1:
            return [self.entries[next(iter(entries))][0]]
        votes: Counter[tuple[str, int]] = Counter()
        for entry, count in entries.items():
            votes[self.entries[entry]] += count
        general = {above for type, _ in votes for above in self.schema.lineage[type][1:]}
        return _ranked({vote: count for vote, count in votes.items() if vote[0] not in general})

    def values(self, facts: Iterable[str]) -> Values:
        """Fuse the `facts` of several statements."""
        return self._voted(Counter(facts))

    def single(self, facts: str) -> Values:
        """The values of one statement, which seldom need a vote."""
        if facts == "[]":
            return Values({}, {}, set())
        shown: dict[str, list[str]] = {}
        terms = set()
        properties = self._properties
        for fact in _parse(facts)[0]:
            value = fact[1]
            if value.__class__ is int:
                terms.add(value)
            elif (property := properties[fact[0]]) not in shown:
                shown[property] = [value]
            elif property in self._many:
                shown[property] = sorted({value, *shown[property]}, key=self._orders.get(property))
            else:
                return self._voted({facts: 1})
        return Values(dict(sorted(shown.items())) if len(shown) > 1 else shown, {}, terms)

    def _voted(self, facts: Mapping[str, int]) -> Values:
        votes: dict[str, Votes] = defaultdict(dict)
        terms = set()
        for text, count in facts.items():
            for field, value in {(fact[0], fact[1]) for fact in _parse(text)[0]}:
                if isinstance(value, int):
                    terms.add(value)
                else:
                    property, priority = self.fields[field]
                    votes[property][value, priority] = votes[property].get((value, priority), 0) + count
        shown, outvoted = {}, {}
        for property, cast in sorted(votes.items()):
            if property in self._many:
                shown[property] = sorted({value for value, _ in cast}, key=self._orders.get(property))
                continue
            ranked = _ranked(cast, self._orders.get(property, str))
            rule = self.schema.properties[property].fuse
            if rule == Property.Fuse.LONGEST:
                ranked.sort(key=lambda value: -len(value))
            if len(ranked) == 1 or rule != Property.Fuse.AGREE:
                shown[property] = [ranked.pop(0)]
            if ranked:
                outvoted[property] = ranked
        return Values(shown, outvoted, terms)


def _ranked(votes: Votes, key: Callable[[str], Any] = str) -> list[str]:
    """Values from best to worst: by source priority, then by frequency, then in ascending order."""
    order = sorted(votes, key=lambda vote: (-vote[1], -votes[vote], key(vote[0])))
    return list(dict.fromkeys(value for value, _ in order))


def _by_number(text: str) -> tuple[Decimal, str]:
    """A property that was text keeps its texts until its sources run again. Those sort last."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return Decimal("Infinity"), text
    return Decimal("Infinity") if number.is_nan() else number, text
