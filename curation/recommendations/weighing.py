"""From the evidence on a value to a recommendation, and from a curator's verdict to what it teaches.

Three questions are asked in turn. Is the value a list? If not, which concept is it, if any? If none, is it
to be rejected or approved? A recommendation's confidence is the product of the answers' probabilities.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from curation.recommendations.fitting import Choice, fit
from mappings.models import KEYWORD
from mappings.suggestions.confidence import (
    LIKELY,
    Option,
    Signals,
    Weights,
    chances,
    concept_options,
    starting_weights,
)
from mappings.suggestions.noise import noise_in, shape_of
from mappings.suggestions.wording import RELATIONS

_REJECTED = -1.7
"""The log-odds that a plain term which fits no concept is rejected."""
_SURELY_NEW = 0.55
"""Below this chance that no concept fits, approving would too often make a duplicate."""
_WORTH_A_LOOK = 0.1
_CLOSE = {*RELATIONS, "exact", "code", "choice", "remembered"} - {"other modifier", "other head"}
"""The signals that a concept has more in common with a value than a word or a field."""
_PASSED_OVER = 0.7
"""How much of a refusal it is to leave a row out."""
_MOST_DETAILS = 150

_SPREADS = {
    "nothing": 0.35,
    "another": 0.3,
    "chance": 0.03,
    "sure": 0.35,
    **dict.fromkeys(RELATIONS, 0.4),
    **dict.fromkeys(("choice", "elsewhere", "remembered", "code", "exact"), 1.0),
    "list": 1.2,
    "reject": 1.3,
}
"""How far portals differ in the weight of each signal, as a standard deviation."""
_OVERALL = {"nothing", "another", "chance", "reject"}
_WIDER, _CLEARLY = 3, 0.5
_SPREADS_BY_KIND = {"nothing in": 0.3, "reject in": 0.7, "nothing": 1.5, "reject": 1.2, "list": 1.2}
"""The same for the signals that are named `KIND: DETAIL`."""


@dataclass
class Evidence:
    """All that is known of a value. It is stored as JSON, so that learning need not rank again."""

    value: str
    property: str = ""
    approvable: bool = True
    meaning: bool = False
    """Whether the embedding model took part."""
    concepts: list[int] = field(default_factory=list)
    """The best concepts. `signals` and `reasons` have an entry for each."""
    signals: list[Signals] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    """The items that it seems to list."""
    part_concepts: list[int] = field(default_factory=list)
    """The concepts of its parts, where mapping to them saves the work that splitting would leave."""
    list_odds: float = 0
    hidden: bool = False
    """It matches a keyword already, so the only question is whether a concept is better."""
    hindsight: bool = False
    """It was gathered after the value was decided, so no curator saw what it comes to."""


class Advice(NamedTuple):
    action: str
    concepts: list[int]
    parts: list[str]
    confidence: float
    reason: str


class Verdict(NamedTuple):
    """What a curator did: mapped a value to concepts, or else approved or rejected it."""

    concepts: frozenset[int] = frozenset()
    rejected: bool = False
    passed_over: bool = False
    """The curator declined to do that, and left the value waiting."""

    def agrees(self, action: str, concepts: Collection[int]) -> bool:
        if action == "split":
            return len(self.concepts) > 1 and not self.passed_over
        return self == (frozenset(concepts), action == "reject", False)


def advise(evidence: Evidence, learnt: Weights, start: Weights | None = None) -> list[Advice]:
    """All that could be done with a value: first what is recommended, then the rest by confidence.

    `start` stands in for the starting weights while those are evaluated.
    """
    listed = chances(_list_options(evidence), learnt)[0] if evidence.parts else 0
    *mapped, _, nothing = ((1 - listed) * each for each in chances(_concept_options(evidence, start), learnt))
    found = [
        Advice("map", [id], [], chance, reason)
        for id, chance, reason in zip(evidence.concepts, mapped, evidence.reasons, strict=True)
    ]
    if evidence.parts:
        reason = f"It lists {', '.join(f'“{part}”' for part in evidence.parts)}"
        several = Advice("map", evidence.part_concepts, [], listed, reason)
        found.append(several if several.concepts else Advice("split", [], evidence.parts, listed, reason))
    best = max(found, key=lambda each: each.confidence, default=None)
    promising = best is not None and best.confidence > _WORTH_A_LOOK
    unfit = _unfit(evidence, learnt, nothing, "No concept fits well" if promising else "No concept fits")
    if not best or not _preferred(evidence, best, nothing):
        best = max(unfit, key=lambda each: each.confidence)
    return sorted(found + unfit, key=lambda each: (each is not best, -each.confidence))


def _preferred(evidence: Evidence, best: Advice, nothing: float) -> bool:
    """Whether the best concept or list is to be recommended, given the probability that no concept fits."""
    promising = best.confidence > _WORTH_A_LOOK
    if evidence.hidden:
        # `Greek` is surely one of the languages that have the word, though which of them is in doubt.
        named = "lacks words" in evidence.signals[evidence.concepts.index(best.concepts[0])]
        return best.confidence >= LIKELY or (promising and named)
    # New keywords are expected. Another property's value more often has a concept that is hard to find.
    if evidence.property == KEYWORD:
        signals = dict(zip(evidence.concepts, evidence.signals, strict=True))
        close = len(best.concepts) == 1 and _CLOSE & signals[best.concepts[0]].keys()
        return best.confidence > (max(nothing, 0.5) if evidence.approvable and not close else nothing)
    return best.confidence > nothing or (promising and nothing < _SURELY_NEW)


def _unfit(evidence: Evidence, learnt: Weights, nothing: float, why: str) -> list[Advice]:
    """What can be done if no concept fits, which has the probability `nothing`."""
    noise = noise_in(evidence.value)
    if not evidence.approvable:
        return [Advice("reject", [], [], nothing, noise.reason if noise else f"{why}, and none can be added")]
    rejected, approved = (nothing * each for each in chances(_reject_options(evidence), learnt))
    return [
        Advice("approve", [], [], approved, f"{why}, and it could be one of its own"),
        Advice(
            "reject", [], [], rejected, noise.reason if noise else f"{why}, and such values get rejected here"
        ),
    ]


def learn(lessons: Sequence[tuple[Evidence, Verdict]], start: Weights | None = None) -> dict[str, float]:
    """The weights that bring the starting model in line with these verdicts.

    The model is of the verdict given the signals, so it does not mislead it that curators begin with the
    surest values: those say little of the doubtful ones, which stay near their starting confidence.
    """
    by_question: dict[str, list[Choice]] = {}
    unmapped = [not verdict.concepts for evidence, verdict in lessons if evidence.hindsight]
    # A table file often lists only the values that have a concept. It then cannot say how many have none.
    one_sided = sum(unmapped) < len(unmapped) / 20
    for evidence, verdict in lessons:
        for question, choice in _choices(evidence, verdict, start):
            if one_sided and evidence.hindsight and question == "concept" and verdict.concepts:
                choice = choice._replace(options=choice.options[:-1])
            by_question.setdefault(question, []).append(choice)
    learnt: dict[str, float] = {}
    for choices in by_question.values():
        spreads = _spreads(choices)
        # Most portals are like the sets that gave the starting weights. One that is not may go further.
        wide = spreads | {name: _WIDER * spreads[name] for name in spreads.keys() & _OVERALL}
        near, far = fit(choices, spreads), fit(choices, wide)
        learnt |= (far if far.support > near.support + _CLEARLY else near).weights
    return learnt


def _choices(evidence: Evidence, verdict: Verdict, start: Weights | None) -> Iterator[tuple[str, Choice]]:
    several = len(verdict.concepts) > 1
    if evidence.parts:
        yield "list", Choice(_list_options(evidence), 0 if several and not verdict.passed_over else 1)
        if several:
            return
    options = _concept_options(evidence, start)
    # Several concepts are not "just that" of any one.
    places = [at for at, id in enumerate(evidence.concepts) if {id} == verdict.concepts]
    taken = places[0] if places else len(options) - (2 if verdict.concepts else 1)
    if verdict.passed_over:
        others = [at for at in range(len(options)) if at != taken]
        for at, chance in zip(others, chances([options[at] for at in others], {}), strict=True):
            yield "concept", Choice(options, at, _PASSED_OVER * chance)
        return
    yield "concept", Choice(options, taken)
    if evidence.approvable and not verdict.concepts:
        yield "reject", Choice(_reject_options(evidence), 0 if verdict.rejected else 1)


def _spreads(choices: Sequence[Choice]) -> dict[str, float]:
    seen = Counter(name for choice in choices for option in choice.options for name in option.signals)
    # What only one value shows would explain its verdict away, and leave nothing to learn about the others.
    details = [name for name, count in seen.most_common() if ": " in name and count > 1][:_MOST_DETAILS]
    spreads = {name: _SPREADS_BY_KIND[name.partition(": ")[0]] for name in details}
    return spreads | {name: spread for name, spread in _SPREADS.items() if name in seen}


def _list_options(evidence: Evidence) -> list[Option]:
    return [Option(evidence.list_odds, {"list": 1, f"list: {evidence.property}": 1}), Option(0, {})]


def _concept_options(evidence: Evidence, start: Weights | None) -> list[Option]:
    start = start or starting_weights(evidence.meaning)
    return concept_options(evidence.value, evidence.property, evidence.signals, start)


def _reject_options(evidence: Evidence) -> list[Option]:
    words = re.findall(r"\w{3,}|#", shape_of(evidence.value))
    signals: Signals = {f"reject: {word}": len(words) ** -0.5 for word in words}
    signals |= {"reject": 1, f"reject in: {evidence.property}": 1}
    if noise := noise_in(evidence.value):
        signals[f"reject: {noise.reason}"] = 1
    return [Option(_REJECTED + (noise.rejected if noise else 0), signals), Option(0, {})]
