"""The edits that say that records are the same thing, or are not; and the history of the latter."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product

from django.db.models import Value

from curation.records import override_changes
from curation.records.changes import OverrideKind
from ingest.graph.distinctions import Clusters, Pair, told_apart
from ingest.graph.fusion import Fusion
from ingest.graph.merges import merge_again
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from ingest.graph.signals import nodes_changed
from ingest.graph.stamps import distrust_merges
from ingest.models import Distinction
from kgportal.errors import PortalError
from mappings.decisions.wording import listing
from mappings.history.kinds import Reference, RefType, State, subject_of
from mappings.models import Change, Decision

KIND = "distinction"
MOST_PAIRS = 50_000


def merging(fusion: Fusion, lead: str, others: Iterable[str]) -> dict[str, State]:
    """The overrides that merge ids into another."""
    same = fusion.overrides.merged_into
    return {override_changes.subject_of(id, Aspect.SAME): sorted({*same.get(id, ()), lead}) for id in others}


def subject_of_pair(pair: Iterable[str]) -> str:
    return subject_of(*sorted(pair))


def distinguishing(sides: Sequence[Collection[str]]) -> dict[str, State]:
    """That the ids of each side are not those of another. It names them all, so a source may drop any."""
    sizes = [len(side) for side in sides]
    if (pairs := (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2) > MOST_PAIRS:
        raise PortalError(f"That is {pairs:,} pairs of ids. One answer tells {MOST_PAIRS:,} apart.")
    return {subject_of_pair(pair): True for both in combinations(sides, 2) for pair in product(*both)}


def clusters_of(part: Part, lifted: Collection[Pair] = ()) -> Clusters:
    """The part's records, on which further merges can be tried."""
    clusters = Clusters(set(told_apart(part.ids)).difference(lifted))
    for id in part.ids:
        clusters.join(id, part.merges.lead(id))
    return clusters


def not_the_same(pair: Pair) -> str:
    return f"{listing(pair[:1])} is not the same as {listing(pair[1:])}"


def _pair(subject: str) -> Pair:
    first, second = map(str, json.loads(subject))
    if first >= second:
        raise ValueError(f"{subject} is no pair of ids in order")
    return first, second


class DistinctionKind(OverrideKind):
    """The subject is the two ids, the lower first."""

    depends_on = frozenset({RefType.RECORD})
    model, key, state_column = Distinction, ("first", "second"), Value(True)

    def columns(self, states: Mapping[str, State]) -> dict[str, list[State]]:
        for state in states.values():
            self.describe(state)
        return {}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        super().write(states, decision)
        regrouped = merge_again(Fusion(), {id for subject in states for id in _pair(subject)})
        distrust_merges()
        if regrouped:
            nodes_changed.send(Distinction, ids=Part(regrouped).ids)

    def name(self, subject: str) -> str:
        return "whether the records {} and {} are the same".format(*_pair(subject))

    def describe(self, state: State) -> str:
        if state is not None and state is not True:
            raise ValueError(f"{state!r} is no state of two records")
        return "not the same" if state else "undecided"

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        return ((subject, Reference(RefType.RECORD, id)) for subject in states for id in _pair(subject))

    def contradictions(self, changes: Sequence[Change]) -> Iterator[str]:
        pairs = {_pair(each.subject): each.after for each in changes if each.kind == KIND}
        on_records = [each for each in changes if each.kind == override_changes.KIND]
        links = [
            (id, other)
            for each in on_records
            for id, aspect, _ in [json.loads(each.subject)]
            if aspect == Aspect.SAME
            for other in set(each.after or ()).difference(each.before or ())
        ]
        if not (pairs or links):
            return
        part = Part(id for pair in (*pairs, *links) for id in pair)
        clusters = clusters_of(part, [pair for pair, state in pairs.items() if not state])
        if not on_records:  # Otherwise it may be the proposal that separates them.
            joined = (pair for pair, state in pairs.items() if state and pair[1] in clusters.of(pair[0]))
            yield from (f"Since it was made, {listing(pair)} have become one record." for pair in joined)
        for link in links:
            if pair := clusters.obstacle(*link):
                yield f"Since it was made, it was decided that {not_the_same(pair)}."
            clusters.join(*link)
