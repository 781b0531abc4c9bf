"""How probable it is that a curator would choose each suggested concept, another, or none.

Each of these is an option with named signals. The starting weights, fitted to several sets, turn the signals
into odds. What the portal has learnt from its own decisions is a second set of weights, added to those.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from math import exp, log
from pathlib import Path
from typing import NamedTuple

from kgportal.text import key_of
from mappings.suggestions.noise import noise_in, shape_of
from mappings.suggestions.wording import relations
from vocabularies.similarity.entries import Hit, TextKind

STRONG = 0.9
LIKELY = 0.6
POSSIBLE = 0.3
BANDS = {"strong": STRONG, "likely": LIKELY, "possible": POSSIBLE, "weak": 0.0}

CONSIDERED = 5
"""So many of the best concepts are options. The rest count as "another concept"."""
STARTING_WEIGHTS = Path(__file__).with_name("starting_weights.json")
_EXACT = 1.0
"""What it adds to the log-odds that the value is one of the concept's texts."""
_CHOICE = 4.5
"""The log-odds of each concept that an ambiguous value matches."""

Signals = dict[str, float]
Weights = Mapping[str, float]


class Option(NamedTuple):
    odds: float
    """Its log-odds before the portal has learnt anything."""
    signals: Signals


def strength_of(confidence: float) -> str:
    return next(name for name, least in BANDS.items() if confidence >= least)


def chances(options: Sequence[Option], learnt: Weights) -> list[float]:
    """The probability of each option."""
    odds = [option.odds + weighed(option.signals, learnt) for option in options]
    highest = max(odds)
    shares = [exp(each - highest) for each in odds]
    total = sum(shares)
    return [share / total for share in shares]


def weighed(signals: Signals, weights: Weights) -> float:
    return (
        sum([value * weights[name] for name, value in signals.items() if name in weights]) if weights else 0
    )


@cache
def starting_weights(meaning: bool) -> Weights:
    """There is one set for ranking with the embedding model, and one for spelling alone."""
    return json.loads(STARTING_WEIGHTS.read_text())["meaning" if meaning else "spelling"]


def concept_options(value: str, property: str, concepts: Sequence[Signals], start: Weights) -> list[Option]:
    """An option for each concept, then "another concept", then "no concept"."""
    odds = [each.get("given", 0) + weighed(each, start) for each in concepts]
    total = 1 + exp(another := start.get("another", 0)) + sum(map(exp, odds))
    # `sure` lets decisions on the surest values correct those without moving the doubtful ones.
    options = [
        Option(own, each | {"sure": min(max(own - log(max(total - exp(own), 1)) - 1, 0), 2)})
        for own, each in zip(odds, concepts, strict=True)
    ]
    options.append(Option(another, {"another": 1}))
    if any("choice" in each for each in concepts):
        # The ranker's odds can only tip the balance between concepts that all match exactly.
        options = [
            Option(_CHOICE + own / 4, {"choice": 1}) if "choice" in signals else Option(min(own, 0), {})
            for own, signals in options
        ]
    signals: Signals = {"nothing": 1, f"nothing in: {property}": 1, f"nothing: {shape_of(value)}": 1}
    if noise := noise_in(value):
        signals[f"nothing: {noise.reason}"] = 1
    return [*options, Option(noise.no_concept if noise else 0, signals)]


def signals_of(value: str, hits: Sequence[Hit], choices: Collection[int] = ()) -> list[Signals]:
    """What speaks for and against each of a value's best concepts."""
    nothing = max(1 - sum(hit.chance for hit in hits), 1e-3)
    found = []
    for place, hit in enumerate(hits):
        chance = min(max(hit.chance, 1e-4), 0.999)
        signals: Signals = {"choice": hit.concept in choices, "remembered": hit.kind is TextKind.REMEMBERED}
        if hit.kind in (TextKind.CODE, TextKind.LINK) or not hit.text:
            signals |= {"given": log(chance / nothing), "code": 1}
        elif key_of(value) == key_of(hit.text):
            # No set has such values, since they are matched before anyone is asked.
            signals |= {"given": min(log(chance / nothing), 4) + _EXACT, "exact": 1}
        else:
            rival = max((other.meaning for other in hits if other is not hit), default=hit.meaning - 0.2)
            signals |= dict.fromkeys(relations(value, hit.text), 1) | {
                "concept": 1,
                "first": place == 0,
                "chance": log(chance / nothing),
                "above even": max(log(chance / (1 - chance)), 0),
                "spelling": hit.spelling,
                "meaning": hit.meaning,
                "nearly the same meaning": 10 * max(hit.meaning - 0.85, 0),
                "lead in meaning": hit.meaning - rival if hit.meaning else 0,
            }
        found.append({name: round(float(amount), 3) for name, amount in signals.items() if amount})
    return found


def confidences(
    value: str, property: str, hits: Sequence[Hit], learnt: Weights, choices: Collection[int] = ()
) -> list[float]:
    """The confidence in each hit. `choices` are the concepts that an ambiguous value matches."""
    best, rest = hits[: max(CONSIDERED, len(choices))], hits[max(CONSIDERED, len(choices)) :]
    start = starting_weights(any(hit.meaning for hit in best))
    *found, another, _ = chances(
        concept_options(value, property, signals_of(value, best, choices), start), learnt
    )
    return found + [min(another / 10, *found) for _ in rest]
