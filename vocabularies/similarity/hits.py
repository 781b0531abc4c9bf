"""From the ranker's odds to hits: their scores, chances, reasons and order."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from vocabularies.similarity import reasons
from vocabularies.similarity.entries import POSSIBLE, WEAK, ConceptText, Hit, TextKind
from vocabularies.similarity.query import Query
from vocabularies.similarity.signals import Comparison

# Scores are the odds on a flatter curve, which leaves room between the second concept and the fifth.
_SLOPE, _SHIFT = 0.45, 0.1
# What is a concept's text in another form scores so much, and nothing else does.
_SAME = 0.85
# What is added to the logarithm of the odds.
_CHOSEN_BEFORE, _PROMINENT = 3, 4
_OTHER_VERSION = 0.45
# The cosine from which meaning alone is a reason.
_RELATED = 0.4
# How a factor on the score tells on the odds.
FACTOR_POWER = 4


def hits_of(query: Query, found: Comparison, odds: Any, kinship: Any, limit: int) -> Iterator[Hit]:
    signals = found.signals
    spelling, meaning = signals["spelling"], signals["meaning"]
    # Of the languages that `Greek` is part of, it means the best known.
    odds = odds + kinship + _PROMINENT * found.prominent * (signals["words of the value"] > 0.95)
    learned = 1 / (1 + np.exp(-_SLOPE * odds - _SHIFT))
    same = found.least >= _SAME
    ceiling = np.where(signals["other number"], _OTHER_VERSION, np.where(same, 0.95, 0.88))
    scores = np.maximum(np.minimum(learned, ceiling), found.least * same)
    odds = np.where((scores > learned) | (ceiling < _SAME), _odds_of(scores) + kinship, odds)
    for at in same.nonzero()[0]:
        odds[at] += _CHOSEN_BEFORE * (found.spelt_like[at].kind is TextKind.REMEMBERED)
    weights = _weight(odds, found.factors)
    chances = weights / (1 + weights.sum())

    defined = signals["definition"] * 1.1 * POSSIBLE
    written = (spelling >= WEAK) | (signals["trigrams"] >= (1 if query.negated else POSSIBLE))
    scores = np.maximum(scores, np.minimum(np.maximum(spelling, defined), WEAK))
    shown = (scores >= WEAK) & (written | (meaning >= _RELATED) | (defined >= WEAK))
    scores = (scores * found.factors).round(3)
    order = np.lexsort((-odds, -scores))
    best = order[shown[order]][: limit + 2].tolist()
    # Those that tie with the last may yet come before it.
    for at in best[:limit] + [at for at in best[limit:] if scores[at] == scores[best[limit - 1]]]:
        entry = found.spelt_like[at]
        if meaning[at] >= _RELATED and spelling[at] < meaning[at] - POSSIBLE:
            reason = reasons.meaning(entry := found.means_like[at])
        else:
            reason = reasons.reason(query, entry) if written[at] else reasons.DEFINED
        figures = (round(float(each[at]), 4) for each in (chances, spelling, meaning))
        yield Hit(entry.concept, float(scores[at]), reason, *figures, entry.text, entry.kind)  # type: ignore


def coded_hit(value: str, entry: ConceptText, preferred: bool, factor: float) -> Hit:
    """Nearly half of all three-letter strings are the code of a language, mostly by chance."""
    score = entry.kind.trust if preferred or len(entry.text) > 3 else 0.55 if value == entry.text else 0.4
    if value.lower() != entry.text.lower() and entry.text.isdigit():
        # Any address may end in this number.
        score = POSSIBLE
    weight = float(_weight(_odds_of(score if score > _SAME else POSSIBLE), factor))
    reason = reasons.same(entry)
    return Hit(
        entry.concept,
        round(score * factor, 3),
        reason,
        weight / (1 + weight),
        score,
        0,
        entry.text,
        entry.kind,
    )


def in_order(by_code: list[Hit], by_text: Iterable[Hit], value: str) -> list[Hit]:
    """Each concept's best. Between equals, what a curator chose before; then what is spelt exactly so."""
    best: dict[int, Hit] = {}
    for hit in sorted(
        [*by_code, *by_text],
        key=lambda h: (-h.score, h.kind is not TextKind.REMEMBERED, h.text != value.strip()),
    ):
        if hit.score:
            best.setdefault(hit.concept, hit)
    # A code's chance was worked out without its rivals, and theirs without it.
    coded = {hit.concept: hit.chance / (1 - hit.chance) for hit in best.values() if hit in by_code}
    left = max(1 - sum(hit.chance for hit in best.values() if hit.concept not in coded), 1e-4)
    total = 1 + left * sum(coded.values())
    return [
        hit._replace(chance=(left * coded[hit.concept] if hit.concept in coded else hit.chance) / total)
        for hit in best.values()
    ]


def _weight(odds: Any, factor: Any) -> Any:
    """Outside the preferred vocabularies, not even an exact label is likelier than its lowered score says."""
    most = np.where(factor < 1, np.exp(_odds_of(factor)), np.inf)
    return np.minimum(np.exp(odds) * factor**FACTOR_POWER, most)


def _odds_of(score: Any) -> Any:
    score = np.clip(score, 1e-6, 0.99)
    return (np.log(score / (1 - score)) - _SHIFT) / _SLOPE
