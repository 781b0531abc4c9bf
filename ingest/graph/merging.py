"""Which ids are one node: those that share a `merge_on` value, or that a curator merged, transitively.

It depends only on what is stated, never on what fusion shows, and so on no order.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from hashlib import blake2b
from itertools import groupby
from operator import itemgetter

from django.db.models import QuerySet

from ingest.graph.fusion import Fusion, Merges
from ingest.graph.spill import sorted_on_disk
from ingest.models import Statement
from ingest.models.search import Bond
from kgportal.bulk import batched

Bonds = Iterable[tuple[str, str]]
"""Pairs of a key and an id that shares it with another."""


def merge_rules(fusion: Fusion) -> dict[int, set[tuple[str, str]]]:
    """For each entry whose nodes merge by value: the types that say so, each with its property."""
    schema = fusion.schema
    rules = {
        entry: {(above, name) for above in schema.lineage[type] for name in schema.types[above].merge_on}
        for entry, (type, _) in fusion.entries.items()
    }
    return {entry: each for entry, each in rules.items() if each}


def find_bonds(fusion: Fusion, statements: QuerySet[Statement]) -> Iterator[tuple[str, str]]:
    """Reads all the statements, if any type has `merge_on`."""
    for key, group in groupby(sorted_on_disk(_keys(fusion, statements)), itemgetter(0)):
        ids = {id for _, id in group}
        if len(ids) > 1:
            digest = blake2b(key.encode(), digest_size=16).hexdigest()
            yield from ((digest, id) for id in ids)


def _keys(fusion: Fusion, statements: QuerySet[Statement]) -> Iterator[tuple[str, str]]:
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
                yield from (
                    (f"{type}\n{name}\n{fact[1]}", id) for type, name in own if name == fields[fact[0]]
                )


def all_merges(fusion: Fusion, statements: QuerySet[Statement]) -> Merges:
    return _grouped(fusion, statements, find_bonds(fusion, statements), fusion.rulings.same)


def merges_around(fusion: Fusion, ids: Iterable[str]) -> Merges:
    """The merges that these ids take part in, from the index's bonds."""
    same, by_value = fusion.rulings.same, bool(merge_rules(fusion))
    seen = set(ids)
    keys: set[str] = set()
    bonds: set[tuple[str, str]] = set()
    due = set(seen)
    while due:
        reached = {other for id in due for other in same.get(id, ())}
        for some in batched(due - fusion.rulings.apart if by_value else ()):
            new = set(Bond.objects.filter(node__in=some).values_list("key", flat=True)) - keys
            keys |= new
            for few in batched(new):
                found = list(Bond.objects.filter(key__in=few).values_list("key", "node"))
                bonds.update(found)
                reached.update(id for _, id in found if id not in fusion.rulings.apart)
        due = reached - seen
        seen |= due
    return _grouped(fusion, Statement.objects.live(), bonds, seen & same.keys())


def _grouped(fusion: Fusion, statements: QuerySet[Statement], bonds: Bonds, ruled: Collection[str]) -> Merges:
    """`ruled` are ids that curators merged. Those that no record states now join a node but never lead it."""
    parents: dict[str, str] = {}

    def root(id: str) -> str:
        while (parent := parents.setdefault(id, id)) != id:
            parents[id] = parents[parent]
            id = parents[id]
        return id

    firsts: dict[str, str] = {}
    for key, id in bonds:
        if id not in fusion.rulings.apart:
            parents[root(id)] = root(firsts.setdefault(key, id))
    for id in ruled:
        for other in fusion.rulings.same[id]:
            parents[root(other)] = root(id)
    absent = set(ruled)
    for some in batched(ruled):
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
