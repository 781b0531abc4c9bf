"""Which ids are one record: those that share a `merge_on` value or a term, or that a curator merged.

Merging depends on the stated values, never on fused ones, so the order of runs does not matter. The result is
stored as `Membership`s: the index finds them all after a run, and a decision redoes those that it touches.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from itertools import chain

from django.db.models import Q

from ingest.graph.distinctions import Clusters, split
from ingest.graph.fusion import Fusion, Merges
from ingest.graph.merge_values import merge_rules, shared_values
from ingest.graph.shared_values import Shared
from ingest.graph.term_nodes import term_key, term_keys
from ingest.models import Membership, MergeKey
from kgportal.db import bulk

KeyedIds = Iterable[tuple[Hashable, str]]
"""Pairs of a value that merges, or its key, and an id that has it."""
Holders = dict[Hashable, Collection[str]]
"""The same, by the value."""


def merges_by_key(fusion: Fusion) -> bool:
    """Whether records may merge without a curator: by a `merge_on` value, or as an ontology's term."""
    return bool(merge_rules(fusion) or fusion.has_ontology)


def all_merges(
    fusion: Fusion, shared: Iterable[Shared] | None = None, terms: KeyedIds | None = None
) -> Merges:
    """Find every merge from the statements."""
    shared = shared_values(fusion) if shared is None else shared
    holders = _by_key(term_keys(fusion) if terms is None else terms)
    holders.update((each.value, each.ids) for each in shared if each.joins)
    return _grouped(fusion, holders, fusion.overrides.same)


def stored_merges(ids: Iterable[str] | None = None) -> Merges:
    """The stored merges that involve these ids, or all."""
    pairs = Membership.objects.values_list("node", "lead")
    if ids is not None:
        asked = bulk.each_of(list(ids))
        pairs = pairs.filter(Q(lead__in=asked) | Q(lead__in=pairs.filter(node__in=asked).values("lead")))
    return Merges(dict(pairs))


def store_merges(old: Merges, new: Merges) -> set[str]:
    """Replace some stored merges with others. Gives the ids of the records that this changes."""
    lost, gained = (
        {id: lead for id, lead in one.leads.items() if other.leads.get(id) != lead}
        for one, other in ((old, new), (new, old))
    )
    for some in bulk.batched(lost):
        Membership.objects.filter(node__in=some).delete()
    bulk.insert(Membership, ("node", "lead"), ((id, gained[id]) for id in sorted(gained)))
    return {*lost, *lost.values(), *gained, *gained.values()}


def merge_again(fusion: Fusion, ids: Iterable[str]) -> set[str]:
    """Redo the stored merges around ids that a curator has merged or separated. Gives those that change."""
    new, reached = merges_around(fusion, ids)
    return store_merges(stored_merges(reached), new)


def merges_around(fusion: Fusion, ids: Iterable[str]) -> tuple[Merges, set[str]]:
    """Find the merges near these ids from the decisions and `MergeKey`s, and all the ids that they reach.

    It takes in a stored record at a time, so a long chain needs no more queries than a pair.
    """
    same, by_value = fusion.overrides.same, merges_by_key(fusion)
    seen = set(ids)
    merge_keys: set[tuple[str, str]] = set()
    due = set(seen)
    while due:
        stored = stored_merges(due)
        reached = {*stored.leads, *stored.others, *(other for id in due for other in same.get(id, ()))}
        if by_value:
            keys = MergeKey.objects.filter(node__in=bulk.each_of(due), joins=True).values("key")
            merge_keys.update(found := list(MergeKey.objects.filter(key__in=keys).values_list("key", "node")))
            reached.update(id for _, id in found)
        due = reached - seen
        seen |= due
    return _grouped(fusion, _by_key(merge_keys), seen & same.keys()), seen


def _grouped(fusion: Fusion, holders: Holders, curated: Collection[str]) -> Merges:
    """Join the ids that share a key, and the `curated` ones.

    A term's URI becomes the lead. Any other id that no row states never does.
    """
    same = fusion.overrides.same
    if apart := fusion.overrides.apart:
        holders = {key: kept for key, ids in holders.items() if (kept := set(ids) - apart)}
    clusters = Clusters(())
    for ids in chain(holders.values(), ((id, *same[id]) for id in curated)):
        clusters.unite(ids)
    groups = clusters.sets()
    absent = set(curated).difference(fusion.store.node_ids(curated) if curated else ())
    addresses = (id for group in groups for id in group if "/" in id) if fusion.has_ontology else ()
    terms = {id for id in addresses if term_key(id) in holders}
    rank = (lambda id: (id not in terms, id in absent, id)) if terms or absent else None
    leads: dict[str, str] = {}
    for group in split(groups, same, holders.values()):
        lead = min(group, key=rank) if rank else min(group)
        for id in group:
            if id != lead:
                leads[id] = lead
    return Merges(leads)


def _by_key(pairs: KeyedIds) -> Holders:
    found = defaultdict(list)
    for key, id in pairs:
        found[key].append(id)
    return dict(found)
