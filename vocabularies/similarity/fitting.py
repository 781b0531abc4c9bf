"""Fitting the ranker's weights to values with known answers."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from vocabularies.similarity.hits import FACTOR_POWER
from vocabularies.similarity.index import Index, Question
from vocabularies.similarity.ranker import Ranker
from vocabularies.similarity.vectors import VectorStore

_UNITS = 16
_VALUES_IN_STEP = 200
_MOST_CONCEPTS = 56


class Examples(NamedTuple):
    """Arrays by value and concept. A value's first concept stands for none."""

    signals: list[str]
    table: Any
    offsets: Any
    """What is added to the odds: less outside the preferred vocabularies, and minus infinity for padding."""
    right: Any


def examples_of(
    index: Index,
    meanings: VectorStore | None,
    questions: Sequence[Question],
    answers: Sequence[Collection[int]],
) -> Examples:
    """Each answer holds the concepts that are right for its question, if any is."""
    comparisons = zip(answers, index.compare(questions, meanings), strict=True)
    found = [(answer, each[1]) for answer, each in comparisons if each]
    signals = list(found[0][1].signals) if found else []
    table = np.zeros((len(found), _MOST_CONCEPTS + 1, len(signals)), np.float32)
    offsets, right = np.full(table.shape[:2], -np.inf, np.float32), np.zeros(table.shape[:2], bool)
    for at, (answer, comparison) in enumerate(found):
        kept = np.argsort(-comparison.signals["meaning"] - comparison.signals["trigrams"])[:_MOST_CONCEPTS]
        places = slice(1, len(kept) + 1)
        table[at, places] = np.array(list(comparison.signals.values())).T[kept]
        offsets[at, places] = FACTOR_POWER * np.log(comparison.factors[kept])
        right[at, places] = np.isin(comparison.concepts[kept], list(answer))
    # If the right concept is not on the shortlist, none of it is right.
    offsets[:, 0], right[:, 0] = 0, ~right.any(axis=1)
    return Examples(signals, table, offsets, right)


def fit(sets: Sequence[Examples], *, steps: int, pull: float, start: Ranker | None = None) -> Ranker:
    """Minimises the cross-entropy of a softmax over each shortlist, with Adam. Every set counts the same.

    The weights are drawn back to those of `start`, or to zero, as strongly as `pull` says.
    """
    random = np.random.default_rng(0)
    sample = np.concatenate([each.table[:300, 1:][np.isfinite(each.offsets[:300, 1:])] for each in sets])
    centre, spread = sample.mean(axis=0), sample.std(axis=0).clip(0.1)
    inner = random.normal(0, 0.05, (len(centre) + 1, _UNITS + 1)).astype(np.float32)
    outer = random.normal(0, 0.1, _UNITS).astype(np.float32)
    anchors = [np.zeros_like(inner), np.zeros_like(outer)]
    if start:
        lines = start.inner[[start.signals.index(name) for name in sets[0].signals]]
        inner[:], outer[:] = (
            np.vstack([lines * spread[:, None], start.inner[-1] + centre @ lines]),
            start.outer,
        )
        anchors = [inner.copy(), outer.copy()]
    moments = [np.zeros((2, *each.shape), np.float32) for each in (inner, outer)]
    for step in range(1, steps + 1):
        picks = [(each, random.integers(len(each.table), size=_VALUES_IN_STEP // len(sets))) for each in sets]
        table, offsets, right = (np.concatenate([each[part][at] for each, at in picks]) for part in (1, 2, 3))
        real = np.isfinite(offsets)
        real[:, 0] = False
        inputs = (table[real] - centre) / spread
        units = inputs @ inner[:-1] + inner[-1]
        hidden = np.tanh(units[:, 1:])
        offsets[real] += units[:, 0] + hidden @ outer
        chances = np.exp(offsets - offsets.max(axis=1, keepdims=True)) + 1e-20
        errors = (_shares(chances) - _shares(chances * right))[real] / len(table)
        by_unit = errors[:, None] * np.column_stack([np.ones_like(errors), (1 - hidden**2) * outer])
        slopes = np.vstack([inputs.T @ by_unit, by_unit.sum(axis=0)]), errors @ hidden
        for weights, slope, anchor, (mean, square) in zip(
            (inner, outer), slopes, anchors, moments, strict=True
        ):
            slope += pull * (weights - anchor)
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            weights -= 0.02 * (1 - step / steps) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    scaled = inner[:-1] / spread[:, None]
    return Ranker(
        sets[0].signals, np.vstack([scaled, inner[-1] - centre @ scaled]).astype(float), outer.astype(float)
    )


def _shares(weights: Any) -> Any:
    return weights / weights.sum(axis=1, keepdims=True)
