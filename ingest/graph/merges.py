"""Which ids are one record: those that share a `merge_on` value or that a curator merged, transitively.

Merging depends on the stated values, never on fused ones, so the order of runs does not matter.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from django.db.models import QuerySet

from ingest.graph.external_sort import sorted_on_disk
from ingest.graph.fusion import Fusion, Merges
from ingest.graph.shared_values import MergeValue, Shared, State, ValueDistribution, abridged, without_prefix
from ingest.models import MergeKey, Statement
from kgportal.db.bulk import batched

KeyedIds = Iterable[tuple[Hashable, str]]
"""Pairs of a value that merges, or its key, and an id that has it."""


def merge_rules(fusion: Fusion) -> dict[int, set[tuple[str, str]]]:
    """For each entry whose nodes merge by value: each property, with the topmost type that lists it."""
    schema = fusion.schema
    rules: dict[int, set[tuple[str, str]]] = {}
    for entry, (type, _) in fusion.entries.items():
        if topmost := {
            name: above for above in schema.lineage[type] for name in schema.types[above].merge_on
        }:
            rules[entry] = {(above, name) for name, above in topmost.items()}
    return rules


def shared_values(fusion: Fusion, statements: QuerySet[Statement]) -> list[Shared]:
    """Each `merge_on` value that several ids have. Reads all the statements, if any type has `merge_on`."""
    distributions: dict[tuple[str, str], ValueDistribution] = defaultdict(ValueDistribution)
    found = []
    for value, group in groupby(sorted_on_disk(_values(fusion, statements)), itemgetter(0, 1, 2)):
        ids, spellings = set(), set()
        for *_, id, spelling in group:
            ids.add(id)
            spellings.add(spelling)
        distributions[value[:2]].add(spellings, len(ids))
        if len(ids) > 1:
            found.append((MergeValue(*value), sorted(ids), spellings))
    shared = []
    for value, sharing, spellings in found:
        if (merges := fusion.merge_overrides.get(value)) is None:
            state = distributions[value.type, value.property].judge(spellings, len(sharing))
        else:
            state = State.CONFIRMED if merges else State.DISMISSED
        shared.append(Shared(value, sharing, state))
    return shared


def _values(fusion: Fusion, statements: QuerySet[Statement]) -> Iterator[tuple[str, str, str, str, str]]:
    """The type, property, value, id and spelling of each statement of a `merge_on` value."""
    rules = merge_rules(fusion)
    if not rules:
        return
    wanted = {name for each in rules.values() for _, name in each}
    fields = {id: name for id, (name, _) in fusion.fields.items() if name in wanted}
    # One source can give an id its type, and another its value.
    rows = statements.order_by("node").values_list("node", "entry", "facts").iterator(10_000)
    for id, group in groupby(rows, itemgetter(0)):
        stated = set(group)
        if own := {rule for _, entry, _ in stated for rule in rules.get(entry, ())}:
            for fact in (fact for *_, facts in stated for fact in json.loads(facts) if fact[0] in fields):
                value = abridged(str(fact[1]))
                spelling = without_prefix(value, fact[2] if len(fact) > 2 else None)
                yield from (
                    (type, name, value, id, spelling) for type, name in own if name == fields[fact[0]]
                )


def all_merges(fusion: Fusion, statements: QuerySet[Statement]) -> Merges:
    merge_keys = (
        (each.value, id) for each in shared_values(fusion, statements) if each.joins for id in each.ids
    )
    return _grouped(fusion, statements, merge_keys, fusion.overrides.same)


def merges_around(fusion: Fusion, ids: Iterable[str]) -> Merges:
    """The merges that involve these ids, found through the index's `MergeKey`s."""
    same, by_value = fusion.overrides.same, bool(merge_rules(fusion))
    seen = set(ids)
    keys: set[str] = set()
    merge_keys: set[tuple[str, str]] = set()
    due = set(seen)
    while due:
        reached = {other for id in due for other in same.get(id, ())}
        for some in batched(due - fusion.overrides.apart if by_value else ()):
            new = set(MergeKey.objects.filter(node__in=some, joins=True).values_list("key", flat=True)) - keys
            keys |= new
            for few in batched(new):
                found = list(MergeKey.objects.filter(key__in=few).values_list("key", "node"))
                merge_keys.update(found)
                reached.update(id for _, id in found if id not in fusion.overrides.apart)
        due = reached - seen
        seen |= due
    return _grouped(fusion, Statement.objects.live(), merge_keys, seen & same.keys())


def _grouped(
    fusion: Fusion, statements: QuerySet[Statement], merge_keys: KeyedIds, curated: Collection[str]
) -> Merges:
    """Union-find over shared keys and the `curated` ids. An id that no row states never becomes the lead."""
    parents: dict[str, str] = {}

    def root(id: str) -> str:
        while (parent := parents.setdefault(id, id)) != id:
            parents[id] = parents[parent]
            id = parents[id]
        return id

    firsts: dict[Hashable, str] = {}
    for key, id in merge_keys:
        if id not in fusion.overrides.apart:
            parents[root(id)] = root(firsts.setdefault(key, id))
    for id in curated:
        for other in fusion.overrides.same[id]:
            parents[root(other)] = root(id)
    absent = set(curated)
    for some in batched(curated):
        stated = statements & Statement.objects.about(some)
        absent -= set(stated.values_list("node", flat=True).distinct())

    groups = defaultdict(list)
    for id in list(parents):
        groups[root(id)].append(id)
    merges = Merges({}, {})
    for group in groups.values():
        lead, *others = sorted(group, key=lambda id: (id in absent, id))
        if others:
            merges.others[lead] = tuple(others)
            merges.leads.update(dict.fromkeys(others, lead))
    return merges
