"""Which ids are one record: those that share a `merge_on` value or a term, or that a curator merged.

Merging depends on the stated values, never on fused ones, so the order of runs does not matter. The result is
stored as `Membership`s: the index finds them all after a run, and a decision redoes those that it touches.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import cache, partial
from itertools import chain

from django.db.models import Q

from ingest.graph.distinctions import split
from ingest.graph.fusion import Fusion, Merges
from ingest.graph.shared_values import (
    MergeValue,
    Shared,
    State,
    ValueDistribution,
    abridged,
    is_ordinary,
    without_prefix,
)
from ingest.graph.term_nodes import term_key, term_keys
from ingest.models import Membership, MergeKey
from kgportal.columnar.engine import Session
from kgportal.db import bulk

KeyedIds = Iterable[tuple[Hashable, str]]
"""Pairs of a value that merges, or its key, and an id that has it."""
Holders = dict[Hashable, Collection[str]]
"""The same, by the value."""

_ENDS_SHORT = r"(^|[:/ ]).{1,3}$"
"""Whatever `may_be_code` takes for one, once its scheme is gone, matches this."""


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


def merges_by_key(fusion: Fusion) -> bool:
    """Whether records may merge without a curator: by a `merge_on` value, or as an ontology's term."""
    return bool(merge_rules(fusion) or fusion.has_ontology)


def shared_values(fusion: Fusion) -> list[Shared]:
    """Each `merge_on` value that several ids have. Reads all the statements, if any type has `merge_on`."""
    if not (values := _values(fusion)):
        return []
    db, shared = fusion.store.db, []
    repeated = f"SELECT type, property, value FROM {values} GROUP BY ALL HAVING min(node) < max(node)"
    distributions = cache(partial(_distributions, db, values))
    for value, ids, spellings in _holders(
        db, f"{values} SEMI JOIN ({repeated}) USING (type, property, value)"
    ):
        if (merges := fusion.merge_overrides.get(value)) is not None:
            state = State.CONFIRMED if merges else State.DISMISSED
        elif is_ordinary(spellings, len(ids)):
            state = State.MERGED
        else:
            state = distributions()[value.type, value.property].judge(spellings, len(ids))
        shared.append(Shared(value, ids, state))
    db.drop(values)
    return shared


def _holders(db: Session, values: str) -> Iterator[tuple[MergeValue, list[str], set[str]]]:
    """Each value with the ids that have it, and its spellings in the files."""
    for type, property, text, ids, raws in db.all(
        f"""SELECT type, property, value, list_sort(list_distinct(list(node))), list_distinct(list(raw))
        FROM {values} GROUP BY ALL ORDER BY 1, 2, 3"""
    ):
        value = MergeValue(type, property, abridged(text))
        yield value, ids, {without_prefix(value.value, raw) for raw in raws}


def _distributions(db: Session, values: str) -> dict[tuple[str, str], ValueDistribution]:
    # Most values have one id and cannot be a code, so they only need counting.
    plain = db.keep(
        f"""SELECT type, property, value FROM {values} GROUP BY ALL HAVING min(node) = max(node)
        AND NOT bool_or(regexp_matches(value, '{_ENDS_SHORT}') OR regexp_matches(raw, '{_ENDS_SHORT}'))"""
    )
    distributions: dict[tuple[str, str], ValueDistribution] = defaultdict(ValueDistribution)
    for type, property, count in db.all(f"SELECT type, property, count(*) FROM {plain} GROUP BY ALL"):
        distributions[type, property].add_plain(count)
    for value, ids, spellings in _holders(db, f"{values} ANTI JOIN {plain} USING (type, property, value)"):
        distributions[value.type, value.property].add(spellings, len(ids))
    db.drop(plain)
    return distributions


def _values(fusion: Fusion) -> str:
    """A table of the type, property, value, raw text and node of each statement of a `merge_on` value."""
    by_entry = merge_rules(fusion)
    wanted = {property for rules in by_entry.values() for _, property in rules}
    if not (fields := [(id, name) for id, (name, _) in fusion.fields.items() if name in wanted]):
        return ""
    db, statements = fusion.store.db, fusion.store.statements
    rows = [(entry, *rule) for entry, rules in by_entry.items() for rule in rules]
    rules = db.table({"entry": "INT", "type": "TEXT", "property": "TEXT"}, rows)
    if _has_mixed_ids(fusion, by_entry):  # One source can give an id its type, and another its value.
        typed = f"(SELECT DISTINCT node, type, property FROM {statements} JOIN {rules} USING (entry))"
        wanted_rows, ruled = "true", f"{typed} USING (node, property)"
    else:
        wanted_rows, ruled = db.among("entry", by_entry), f"{rules} USING (entry, property)"
    return db.keep(
        f"""SELECT type, property, node,
            coalesce(fact.value, fact.term::TEXT) AS value, coalesce(fact.raw, '') AS raw
        FROM (SELECT node, entry, unnest(facts) AS fact FROM {statements} WHERE {wanted_rows})
        JOIN {db.table({"field": "INT", "property": "TEXT"}, fields)} ON field = fact.field JOIN {ruled}"""
    )


def _has_mixed_ids(fusion: Fusion, by_entry: dict[int, set[tuple[str, str]]]) -> bool:
    """Whether an id may be stated by entries with different rules. If none is, half the work is spared."""
    db, numbers = fusion.store.db, dict[frozenset[tuple[str, str]], int]()
    rows = [(entry, numbers.setdefault(frozenset(rules), entry)) for entry, rules in by_entry.items()]
    numbered = db.table({"entry": "INT", "rules": "INT"}, rows)
    ruled = f"{fusion.store.statements} LEFT JOIN {numbered} USING (entry)"
    mixed = f"SELECT 1 FROM {ruled} GROUP BY hash(node) HAVING min(hash(rules)) < max(hash(rules))"
    return bool(db.all(f"{mixed} LIMIT 1"))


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
    lost, gained = old.leads.items() - new.leads.items(), new.leads.items() - old.leads.items()
    for some in bulk.batched(id for id, _ in lost):
        Membership.objects.filter(node__in=some).delete()
    bulk.insert(Membership, ("node", "lead"), sorted(gained))
    return {id for pair in lost | gained for id in pair}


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
    groups = _connected(chain(holders.values(), ((id, *same[id]) for id in curated)))
    absent = set(curated).difference(fusion.store.node_ids(curated) if curated else ())
    addresses = (id for group in groups for id in group if "/" in id) if fusion.has_ontology else ()
    terms = {id for id in addresses if term_key(id) in holders}
    rank = (lambda id: (id not in terms, id in absent, id)) if terms or absent else None
    leads: dict[str, str] = {}
    for group in split(groups, same, holders.values()):
        lead = min(group, key=rank)
        leads.update((id, lead) for id in group if id != lead)
    return Merges(leads)


def _connected(linked: Iterable[Collection[str]]) -> list[set[str]]:
    """Union-find by size: the largest sets of ids that some of these collections link."""
    sets: dict[str, set[str]] = {}
    for ids in linked:
        met = {id(each): each for each in map(sets.get, ids) if each}
        largest = max(met.values(), key=len) if met else set()
        for joining in (ids, *(each for each in met.values() if each is not largest)):
            largest.update(joining)
            sets.update(dict.fromkeys(joining, largest))
    return list({id(each): each for each in sets.values()}.values())


def _by_key(pairs: KeyedIds) -> Holders:
    found = defaultdict(list)
    for key, id in pairs:
        found[key].append(id)
    return dict(found)
