"""Where a concept belongs: under one that its label names, or where similar concepts are."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter, mul
from typing import NamedTuple

from kgportal.text import key_of
from vocabularies.similarity.words import STOP_WORDS

_LONGEST_LABEL = 12
_NO_KIND_OF = frozenset({"and", "or", "&", "non", "not", "anti", "without", "versus", "vs"})
_PREPOSITIONS = frozenset({"of", "in", "for", "with", "on", "to", "by"})


@dataclass(slots=True)
class Evidence:
    """What speaks for one concept as the parent of another."""

    possible: float = 1
    likeness: float = 0
    named: float = 0
    """The share of the label's words that are its label."""
    head: float = 0
    """Whether those are the words that say what kind of thing is meant, as `history` in `oral history`."""
    sibling: float = 0
    """The likeness of the most similar of its children."""
    votes: float = 0
    """The share of the similar concepts that are its children."""
    children: float = 0
    """The logarithm of their number."""
    leaf: float = 0
    """Whether it has no children, in a vocabulary where many have parents."""


WEIGHTS = Evidence(
    possible=-3.8, likeness=4.2, named=-1.4, head=2.0, sibling=-0.3, votes=3.2, children=0.7, leaf=-2.1
)
"""Fitted by `python -m benchmarks.parents --fit`."""
SLOPE, OFFSET = 0.7, -0.1
"""The weights overstate high chances. This line, fitted by the same command, corrects their log-odds."""
_numbers = attrgetter(*(field.name for field in fields(Evidence)))


class Tree(NamedTuple):
    """A vocabulary's hierarchy, by the concepts' ids."""

    parents: Mapping[int, Sequence[int]]
    children: Mapping[int, Sequence[int]]
    placed: float
    """The share of its concepts that have a parent."""

    def below(self, concept: int) -> set[int]:
        """With the concept itself."""
        found, level = set(), {concept}
        while level:
            found |= level
            level = {child for each in level for child in self.children.get(each, ())} - found
        return found


class Part(NamedTuple):
    """Some consecutive words of a label."""

    key: str
    share: float
    head: bool


def parts_of(label: str, english: bool = True) -> Iterator[Part]:
    """The shorter labels that a label holds. Only in English are their plurals and the head known.

    An `histoire orale` is no kind of `orale`, and nor is `non-fiction` a kind of `fiction`.
    """
    words = key_of(label).split()[:_LONGEST_LABEL]
    head_end = next((at for at, word in enumerate(words) if at and word in _PREPOSITIONS), len(words))
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            if end - start < len(words) and not {words[start], words[end - 1]} & STOP_WORDS:
                key = " ".join(words[start:end]).rstrip(",")
                head = english and end == head_end and _NO_KIND_OF.isdisjoint(words[:start][-1:])
                for form in {key, key.removesuffix("s"), key + "s"} if english else (key,):
                    yield Part(form, (end - start) / len(words), head)


def evidence_for(
    concept: int, similar: Mapping[int, float], named: Collection[tuple[int, Part]], tree: Tree
) -> dict[int, Evidence]:
    """For each possible parent. The concept's own parents play no part, so a measurement can hide them."""
    below = tree.below(concept)
    similar = {other: alike for other, alike in similar.items() if other not in below}
    found: dict[int, Evidence] = defaultdict(Evidence)
    total = sum(alike**4 for alike in similar.values()) + 0.05
    for other, alike in similar.items():
        found[other].likeness = alike
        for parent in tree.parents.get(other, ()):
            found[parent].sibling = max(found[parent].sibling, alike)
            found[parent].votes += alike**4 / total
    for other, part in named:
        found[other].named = max(found[other].named, part.share)
        found[other].head = max(found[other].head, part.head)
    for other, evidence in found.items():
        count = len(tree.children.get(other, ())) - (other in tree.parents.get(concept, ()))
        evidence.children, evidence.leaf = math.log1p(count), 0 if count else tree.placed
    # One that is merely similar, and nobody's parent, is as likely to be narrower or a synonym.
    return {
        other: each for other, each in found.items() if other not in below and (each.named or each.children)
    }


def chances(found: Mapping[int, Evidence]) -> list[tuple[int, float]]:
    """The probability of each parent, the likeliest first."""
    if not (ranked := raw_chances(found)):
        return []
    best = min(ranked[0][1], 0.999)
    corrected = 1 / (1 + math.exp(-OFFSET) * (1 / best - 1) ** SLOPE)
    return [(other, chance * min(corrected / ranked[0][1], 1)) for other, chance in ranked]


def raw_chances(found: Mapping[int, Evidence]) -> list[tuple[int, float]]:
    """The likeliest parent first. What is left to 1 is the chance that it is none of them."""
    weights = _numbers(WEIGHTS)
    odds = {other: math.exp(sum(map(mul, _numbers(evidence), weights))) for other, evidence in found.items()}
    total = 1 + sum(odds.values())
    return sorted(((other, odd / total) for other, odd in odds.items()), key=lambda pair: (-pair[1], pair[0]))
