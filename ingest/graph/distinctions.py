"""Keeping ids apart that a curator said are not the same, whatever chain of merges would join them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db.models import Q

from ingest.models import Distinction
from kgportal.db.bulk import each_of

Pair = tuple[str, str]


def told_apart(ids: Collection[str] | None = None) -> list[Pair]:
    """The distinctions that name any of these ids, or all."""
    found = Distinction.objects.all()
    if ids is not None:
        found = found.filter(Q(first__in=each_of(ids)) | Q(second__in=each_of(ids)))
    return sorted(found.values_list("first", "second"))


class Clusters:
    """Disjoint sets of ids, none of which ever holds both of a pair that is told apart."""

    def __init__(self, distinct: Iterable[Pair]) -> None:
        self._sets: dict[str, set[str]] = {}
        self._rivals: dict[str, set[str]] = defaultdict(set)
        for first, second in distinct:
            self._rivals[first].add(second)
            self._rivals[second].add(first)

    def of(self, id: str) -> set[str]:
        return self._sets.setdefault(id, {id})

    def sets(self) -> list[list[str]]:
        return [sorted(each) for each in {id(each): each for each in self._sets.values()}.values()]

    def obstacle(self, one: str, other: str) -> Pair | None:
        """A pair that keeps the sets of two ids from being joined."""
        small, large = sorted((self.of(one), self.of(other)), key=len)
        found = ((id, rival) for id in small for rival in large.intersection(self._rivals.get(id, ())))
        return None if small is large else min(((min(pair), max(pair)) for pair in found), default=None)

    def join(self, one: str, other: str) -> bool:
        """Whether the two are in one set afterwards."""
        if self.obstacle(one, other):
            return False
        self.unite((one, other))
        return True

    def unite(self, ids: Collection[str]) -> None:
        """Join the sets of some ids, whether or not they are told apart. The smaller go into the largest."""
        sets = self._sets
        met = {id(each): each for each in map(sets.get, ids) if each}
        largest = max(met.values(), key=len) if met else set()
        met.pop(id(largest), None)
        for joining in (ids, *met.values()):
            largest.update(joining)
            for each in joining:
                sets[each] = largest


def split(
    groups: Iterable[Collection[str]], same: Mapping[str, set[str]], holders: Iterable[Collection[str]]
) -> list[Collection[str]]:
    """Connected ids, with each group that holds a distinction joined anew, as far as that allows.

    Curators' merges come first, then each shared key's `holders` in the order of their ids. So the result
    does not depend on the order of runs or decisions.
    """
    groups = [group for group in groups if len(group) > 1]
    if not (distinct := told_apart() if groups else []):
        return groups
    places = {id: place for place, group in enumerate(groups) for id in group}
    torn = {places[one] for one, other in distinct if places.get(one, -1) == places.get(other)}
    ids, clusters = sorted(id for place in torn for id in groups[place]), Clusters(distinct)
    for id in ids:
        for other in sorted(same.get(id, ())):
            clusters.join(id, other)
    for sharing in sorted(sorted(set(ids)) for ids in holders if places.get(next(iter(ids))) in torn):
        firsts: list[str] = []
        for id in sharing:
            if not any(clusters.join(first, id) for first in firsts):
                firsts.append(id)
    whole = [group for place, group in enumerate(groups) if place not in torn]
    return [*whole, *clusters.sets()]
