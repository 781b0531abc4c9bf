"""Weighing the evidence for concepts. The weights are fitted to the records that have some already."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curation.proposed_concepts.evidence import Evidence, Examples, Record
from mappings.decisions.wording import listing

MOST_LESSONS = 1500
_START = {"bias": -4, "named": 1, "in name": 1, "trust": 3, "root of share by words": 2, "word": 2}
"""The weights where there is nothing to learn from. A label in the text then counts for under a half."""
_PULL = 0.3
"""How strongly weights are drawn back to those."""
_SURE = 2 / 3
_MOST_OPTIONS = 6
_IF_NAMED, _IF_UNNAMED = 0.5, 0.25
"""The most confidence in a concept that the source's unmatched value names, and in one that it does not."""


class Proposal(NamedTuple):
    concepts: list[str]
    """The likeliest, and any others that are twice as likely as not."""
    confidence: float
    """The probability that the record should have all of them."""
    reason: str
    alternatives: list[str]


class Proposer:
    def __init__(self, examples: Examples) -> None:
        """Each example is a lesson: its concepts are hidden, and proposed from the others."""
        self._examples = examples
        count = len(examples.records)
        places = np.linspace(0, count - 1, min(count, MOST_LESSONS)).astype(int).tolist()
        asked = zip(places, examples.own_evidence(places), strict=True)
        lessons = [(examples.records[place].concepts, found) for place, found in asked if found]
        self._weights: dict[str, float] = dict(_START)
        self._second = np.array([0.0, 1, 0, 0])
        if lessons:
            right = np.array([uri in concepts for concepts, found in lessons for uri in found])
            signals = [each.signals for _, found in lessons for each in found.values()]
            start = np.array([_START.get(name, 0) for name in signals[0]], float)
            fitted = _fitted(np.array([list(each.values()) for each in signals]), right, start)
            self._weights = dict(zip(signals[0], fitted.tolist(), strict=True))
            self._second = _fitted(
                np.vstack([self._standing(found) for _, found in lessons]), right, self._second, 5
            )

    def proposals(self, records: Sequence[Record]) -> Iterator[Proposal | None]:
        for record, found in zip(records, self._examples.evidence(records), strict=True):
            proposal = self._proposal(found) if found else None
            yield self._heeding(record.unmatched, proposal) if record.unmatched else proposal

    def _heeding(self, unmatched: Sequence[str], guess: Proposal | None) -> Proposal | None:
        """A source's own words come first. No lesson is of such a record, so the weights promise nothing."""
        said = f"Its source says {listing(unmatched)}, which is no concept of this property"
        ranked = [*guess.concepts, *guess.alternatives] if guess else []
        named = [
            next((uri for uri in ranked if uri in uris), uris[0])
            for text in unmatched
            for uris in self._examples.named_in(text)
        ]
        if chosen := list(dict.fromkeys(named)):
            others = [uri for uri in ranked if uri not in chosen]
            return Proposal(chosen, _IF_NAMED, f"{said}, but holds a label", others)
        return guess and guess._replace(
            confidence=guess.confidence * _IF_UNNAMED, reason=f"{said}. {guess.reason}"
        )

    def _standing(self, found: dict[str, Evidence]) -> NDArray[np.float64]:
        """Each concept's log-odds by its own evidence, and how they compare with the best rival's."""
        weights = self._weights
        odds = np.array(
            [sum(weights.get(k, 0) * v for k, v in each.signals.items()) for each in found.values()]
        )
        second, first = np.sort(np.append(odds, [-4, -4]))[-2:]
        lead = odds - np.where(odds == first, second, first)
        return np.column_stack([np.ones_like(odds), odds, lead.clip(-4, 0), lead.clip(0, 4)])

    def _proposal(self, found: dict[str, Evidence]) -> Proposal:
        chances = dict(zip(found, _chance(self._standing(found) @ self._second).tolist(), strict=True))
        best, *others = sorted(found, key=lambda uri: -chances[uri])[:_MOST_OPTIONS]
        chosen = [best, *(uri for uri in others if chances[uri] > _SURE)]
        reason = _reason([found[uri] for uri in chosen])
        return Proposal(
            chosen, min(prod(map(chances.__getitem__, chosen)), 0.99), reason, others[len(chosen) - 1 :]
        )


def _chance(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-odds.clip(-30, 30)))


def _fitted(
    signals: NDArray[np.float64], right: NDArray[np.bool_], start: NDArray[np.float64], pull: float = _PULL
) -> NDArray[np.float64]:
    """A logistic regression by Newton's method, in steps that are short enough not to overshoot."""
    weights = start.copy()
    for _ in range(50):
        said = _chance(signals @ weights)
        curvature = signals.T * (said * (1 - said)) @ signals + pull * np.eye(len(start))
        step = np.linalg.solve(curvature, signals.T @ (right - said) - pull * (weights - start))
        if (size := np.abs(step).max()) < 1e-4:
            break
        weights += step / max(size, 1)
    return weights


def _reason(chosen: list[Evidence]) -> str:
    best, reasons = chosen[0], []
    if labels := [each.label for each in chosen if each.label]:
        reasons.append(f"Its text has {listing(labels)}")
    elif best.word and (best.word[1] > best.word[2] / 2 or not best.nearest):
        word, having, holders = best.word
        reasons.append(f"{having:,} of {holders:,} records with the word “{word}” have it")
    if best.nearest:
        having, similar = best.votes
        verb = "has it:" if having == 1 else "have it, such as"
        reasons.append(f"{having} of the {similar} most similar records {verb} {listing([best.nearest])}")
    return ". ".join(reasons)
