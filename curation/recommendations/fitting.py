"""Fitting the weights of a choice among options: a conditional logit, with a normal prior."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mappings.suggestions.confidence import Option

_STEPS = 50


class Choice(NamedTuple):
    """The options that a curator had, and the index of the one that was taken."""

    options: Sequence[Option]
    taken: int
    weight: float = 1


class Fit(NamedTuple):
    weights: dict[str, float]
    support: float
    """How well the spreads explain the choices: the log of the marginal likelihood, by Laplace's method."""


def fit(choices: Sequence[Choice], spreads: Mapping[str, float]) -> Fit:
    """The most probable weights, to add to the options' starting odds.

    `spreads` names the signals, each with the standard deviation of its weight before any choice is seen.
    """
    column = {name: index for index, name in enumerate(spreads)}
    options = [option for choice in choices for option in choice.options]
    signals = np.zeros((len(options), len(column)))
    for row, option in zip(signals, options, strict=True):
        for name, value in option.signals.items():
            if name in column:
                row[column[name]] = value
    odds = np.array([option.odds for option in options])
    sizes = [len(choice.options) for choice in choices]
    starts = np.cumsum([0, *sizes[:-1]])
    taken = starts + [choice.taken for choice in choices]
    counts = np.array([choice.weight for choice in choices])
    precision = np.array(list(spreads.values())) ** -2.0

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray]:
        utility = odds + signals @ weights
        logs = utility - np.repeat(np.logaddexp.reduceat(utility, starts), sizes)
        return precision @ weights**2 / 2 - counts @ logs[taken], np.exp(logs)

    weights = np.zeros(len(column))
    loss, chances = evaluate(weights)
    for _ in range(_STEPS):  # Newton's method, which halves a step that overshoots.
        weighted = signals * chances[:, None]
        expected = np.add.reduceat(weighted, starts)
        gradient = precision * weights - counts @ (signals[taken] - expected)
        curvature = (weighted.T * np.repeat(counts, sizes)) @ signals - (expected.T * counts) @ expected
        step = np.linalg.solve(curvature + np.diag(precision), gradient)
        if step @ gradient < 1e-6:
            break
        while (tried := evaluate(weights - step))[0] > loss:
            step /= 2
        weights, (loss, chances) = weights - step, tried
    support = -loss - np.linalg.slogdet(np.eye(len(column)) + curvature / precision)[1] / 2
    return Fit(dict(zip(spreads, weights.round(4).tolist(), strict=True)), support)
