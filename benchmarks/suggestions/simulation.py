"""Fitting the starting weights of confidence, and trying them on a curator who knows the answers."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from statistics import mean, median
from typing import NamedTuple

from curation.recommendations.fitting import Choice, fit
from curation.recommendations.weighing import Evidence, Verdict, advise, learn
from mappings.suggestions.confidence import STRONG, Option, Weights, signals_of, strength_of
from mappings.suggestions.wording import RELATIONS
from vocabularies.similarity.entries import Hit

DECISIONS = 100
FITTED = (
    *("concept", "another", "first", "chance", "above even", "spelling"),
    *("meaning", "nearly the same meaning", "lead in meaning", *RELATIONS),
)
# OpenThesaurus groups words more loosely than a thesaurus does, and would outweigh all the rest.
_COUNTS_AS = {"German": 1500}
_SMALLEST_BAND = 50


class Example(NamedTuple):
    evidence: Evidence
    answers: Collection[int]

    @classmethod
    def of(cls, value: str, hits: Sequence[Hit], answers: Collection[int]) -> "Example":
        concepts, reasons = [hit.concept for hit in hits], [hit.reason for hit in hits]
        return cls(
            Evidence(value, concepts=concepts, signals=signals_of(value, hits), reasons=reasons), answers
        )

    @property
    def verdict(self) -> Verdict:
        """The curator takes the first right concept on offer, and approves a value that has none."""
        offered = [id for id in self.evidence.concepts if id in self.answers]
        return Verdict(frozenset((offered or sorted(self.answers))[:1]))


class Mark(NamedTuple):
    """A `map` recommendation."""

    confidence: float
    right: bool


def starting_weights(sets: Mapping[str, Sequence[Example]]) -> dict[str, float]:
    choices = []
    for name, examples in sets.items():
        weight = min(1, _COUNTS_AS.get(name, len(examples)) / len(examples))
        for evidence, answers in examples:
            options = [Option(each.get("given", 0), each) for each in evidence.signals]
            options += [Option(0, {"another": 1}), Option(0, {})]
            right = [at for at, id in enumerate(evidence.concepts) if id in answers]
            choices.append(Choice(options, right[0] if right else len(options) - 1 - bool(answers), weight))
    return {
        name: round(weight, 2)
        for name, weight in fit(choices, dict.fromkeys(FITTED, 1.0)).weights.items()
        if weight
    }


def marks(examples: Iterable[Example], learnt: Weights, start: Weights) -> list[Mark]:
    advised = ((advise(evidence, learnt, start)[0], answers) for evidence, answers in examples)
    return [Mark(each.confidence, each.concepts[0] in answers) for each, answers in advised if each.concepts]


def after_deciding(examples: Sequence[Example], start: Weights) -> list[Mark]:
    """The first so many are decided, and the rest are marked."""
    learnt = learn([(each.evidence, each.verdict) for each in examples[:DECISIONS]], start)
    return marks(examples[DECISIONS:], learnt, start)


def rows(name: str, examples: Sequence[Example], start: Weights, draws: int) -> Iterator[list[str]]:
    """The table's rows for one set."""
    yield [f"{name} ({len(examples):,})", "None", *_figures([marks(examples, {}, start)])]
    drawn = [random.Random(seed).sample(examples, len(examples)) for seed in range(draws)]
    yield ["", f"{DECISIONS} at random", *_figures([after_deciding(each, start) for each in drawn])]
    surest = sorted(examples, key=lambda each: -advise(each.evidence, {}, start)[0].confidence)
    yield ["", f"The {DECISIONS} surest", *_figures([after_deciding(surest, start)])]


def _figures(trials: Sequence[list[Mark]]) -> list[str]:
    strong = [[mark.right for mark in each if mark.confidence >= STRONG] for each in trials]
    shares = [mean(each) for each in strong if each]
    tenths = [_widest_gap(each, lambda confidence: min(int(confidence * 10), 9)) for each in trials]
    return [
        _spread(list(map(len, strong)), "{:.0f}"),
        _spread(shares, "{:.0%}"),
        _spread([_widest_gap(each, strength_of) for each in trials], "{:.0f}"),
        _spread(tenths, "{:.0f}"),
    ]


def _widest_gap(marks: Sequence[Mark], band_of: Callable[[float], object]) -> float:
    """In points, between a band's mean confidence and how often it is right."""
    bands = defaultdict(list)
    for mark in marks:
        bands[band_of(mark.confidence)].append(mark.confidence - mark.right)
    return max((abs(mean(each)) * 100 for each in bands.values() if len(each) >= _SMALLEST_BAND), default=0)


def _spread(figures: Sequence[float], form: str) -> str:
    """The median, with the lowest and the highest if there are several."""
    if len(figures) < 2:
        return form.format(figures[0]) if figures else "–"
    return f"{form.format(median(figures))} ({form.format(min(figures))}–{form.format(max(figures))})"
