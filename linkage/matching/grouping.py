"""From pairs to groups, by average linkage that never joins records which must stay apart."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from scipy.sparse.csgraph import connected_components

from linkage.matching.arrays import Array, distinct, ends, find, highest, matrix, offsets

LIKELY = 0.5
POSSIBLE = 0.05
LINKS = 2
"""A record is expected to have been compared with so many of a group that it belongs to."""


@dataclass
class Groups:
    """Numbered from the surest."""

    of: Array
    """By record, its group or -1."""
    confidence: Array
    """That of the weakest join."""

    def table(self, ids: pa.Array) -> pa.Table:
        members = np.flatnonzero(self.of >= 0)
        members = members[np.argsort(self.of[members], kind="stable")]
        starts = offsets(self.of[members], len(self.confidence)).astype(np.int32)
        return pa.table(
            {
                "group": np.arange(len(self.confidence)),
                "members": pa.ListArray.from_arrays(starts, ids.take(members)),
                "confidence": self.confidence,
            }
        )


def cluster(
    size: int, keys: Array, chance: Array, same: Array, different: Array, exclusive: Array | None = None
) -> Groups:
    """Two records with one `exclusive` number, other than -1, are joined only if all pairs support it."""
    same = same[~find(different, same)[1]]
    unanswered = ~find(same, keys)[1] & ~find(different, keys)[1]
    keys = np.concatenate([keys[unanswered], same])
    chance = np.concatenate([np.minimum(chance[unanswered], 0.9999), np.ones(len(same))])
    left, right = ends(keys)
    likely = chance >= LIKELY
    graph = matrix(left[likely], right[likely], chance[likely], (size, size))
    count, label = connected_components(graph, directed=False)

    # Most components are likely in every pair, and need no further thought.
    sizes = np.bincount(label, minlength=count)
    whole = np.bincount(label[left[likely]], minlength=count) == sizes * (sizes - 1) // 2
    inside = label[left] == label[right]
    sums = np.bincount(np.concatenate([left[likely], right[likely]]), np.tile(chance[likely], 2), size)
    confidence = -highest(label, -sums / np.maximum(sizes[label] - 1, 1), count, -1)[label]
    leader = -highest(label, -np.arange(size), count, -size)[label]

    tangled = np.flatnonzero(inside & ~whole[label[left]])
    tangled = tangled[np.argsort(keys[tangled])]
    apart = np.column_stack(ends(different))
    linkage = _Linkage(left[tangled], right[tangled], chance[tangled], apart, exclusive)
    for each in linkage.run():
        leader[each.members], confidence[each.members] = min(each.members), each.confidence

    # What is left alone may form an unlikely pair.
    alone = (np.bincount(leader, minlength=size) == 1)[leader]
    weak = np.flatnonzero(alone[left] & alone[right] & (chance >= POSSIBLE))
    weak = weak[np.lexsort((keys[weak], -chance[weak]))]
    for one, other, value in zip(*(each[weak].tolist() for each in (left, right, chance)), strict=True):
        if alone[one] and alone[other]:
            alone[one] = alone[other] = False
            leader[other], confidence[one] = one, value

    leaders = distinct(leader[~alone])
    leaders = leaders[np.argsort(-confidence[leaders], kind="stable")]
    number = np.full(size, -1)
    number[leaders] = np.arange(len(leaders))
    return Groups(number[leader], confidence[leaders])


@dataclass
class _Cluster:
    members: list[int] = field(default_factory=list)
    links: dict[int, tuple[float, int, float]] = field(default_factory=dict)
    """By other cluster: the sum, number and maximum of the probabilities of the pairs between them."""
    apart: set[int] = field(default_factory=set)
    exclusive: set[int] = field(default_factory=set)
    confidence: float = 1


class _Linkage:
    def __init__(
        self, left: Array, right: Array, chance: Array, apart: Array, exclusive: Array | None
    ) -> None:
        self.clusters: dict[int, _Cluster] = defaultdict(_Cluster)
        for one, other, value in zip(left.tolist(), right.tolist(), chance.tolist(), strict=True):
            self.clusters[one].links[other] = self.clusters[other].links[one] = value, 1, value
        for record, each in self.clusters.items():
            each.members.append(record)
            if exclusive is not None and exclusive[record] >= 0:
                each.exclusive.add(exclusive[record])
        for one, other in apart.tolist():
            if one in self.clusters and other in self.clusters:
                self.clusters[one].apart.add(other)
                self.clusters[other].apart.add(one)
        self.queue = list(zip((-chance).tolist(), left.tolist(), right.tolist(), strict=True))
        heapq.heapify(self.queue)

    def run(self) -> list[_Cluster]:
        clusters = self.clusters
        while self.queue and -self.queue[0][0] >= LIKELY:
            queued, one, other = heapq.heappop(self.queue)
            if one in clusters and other in clusters:
                strength = self._strength(one, other)
                if strength >= -queued:
                    larger, smaller = sorted((one, other), key=lambda key: -len(clusters[key].members))
                    self._join(larger, smaller, strength)
                else:
                    heapq.heappush(self.queue, (-strength, one, other))
        return list(clusters.values())

    def _strength(self, one: int, other: int) -> float:
        a, b = self.clusters[one], self.clusters[other]
        total, count, best = a.links[other]
        if not a.apart.isdisjoint(b.members):
            return 0
        if best == 1:
            return 1
        few, many = sorted((len(a.members), len(b.members)))
        if a.exclusive & b.exclusive:
            return total / (few * many)
        return total / (count + 0.5 * max(few * min(many, LINKS) - count, 0))

    def _join(self, one: int, other: int, strength: float) -> None:
        kept, gone = self.clusters[one], self.clusters.pop(other)
        kept.members += gone.members
        kept.apart |= gone.apart
        kept.exclusive |= gone.exclusive
        kept.confidence = min(kept.confidence, gone.confidence, strength)
        del kept.links[other], gone.links[one]
        for third, (total, count, best) in gone.links.items():
            links = self.clusters[third].links
            del links[other]
            had = links.get(one, (0, 0, 0))
            links[one] = kept.links[third] = total + had[0], count + had[1], max(best, had[2])
            heapq.heappush(self.queue, (-self._strength(one, third), one, third))
