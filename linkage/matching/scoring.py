"""From signals to odds, in rounds that each learn from the one before."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from linkage.matching import comparison, context
from linkage.matching.arrays import BATCH, Array, find
from linkage.matching.comparison import Comparisons, Level
from linkage.matching.context import Context, Estimates

WEIGHTS = Path(__file__).with_name("weights.json")
"""Written by `python -m benchmarks.linkage.fit`."""
SIGNALS = comparison.SIGNALS | context.SIGNALS
CERTAIN = 12
"""The odds of an answer."""
ANSWER_WEIGHT = 3


@dataclass
class Network:
    """One hidden layer beside a linear term. It is monotone in each signal that has a direction."""

    hidden: Array
    biases: Array
    output: Array
    linear: Array
    intercept: Array

    def __call__(self, *signals: Array) -> Array:
        odds = np.empty(len(signals[0]), np.float32)
        for start in range(0, len(odds), BATCH):
            part = slice(start, start + BATCH)
            x = np.hstack([each[part] for each in signals], dtype=np.float32)
            odds[part] = np.tanh(x @ self.hidden + self.biases) @ self.output + x @ self.linear
        return odds + self.intercept


@cache
def networks() -> list[Network]:
    stored = json.loads(WEIGHTS.read_text())
    if stored["signals"] != list(SIGNALS):
        raise RuntimeError(f"{WEIGHTS.name} was fitted to other signals.")
    return [
        Network(**{name: np.array(values, np.float32) for name, values in each.items()})
        for each in stored["rounds"]
    ]


def first_guess(compared: Comparisons) -> Array:
    return 14 * (compared.similarity - 0.62)


def verdicts(keys: Array, same: Array, different: Array) -> Array:
    """1, -1, or 0 for a pair with no answer."""
    return np.where(find(different, keys)[1], -1, find(same, keys)[1]).astype(np.int8)


def score(
    pairs: Context,
    answered: Array,
    known: Sequence[Estimates] = (),
    distinct: bool = False,
    tick: Callable[[], None] = lambda: None,
) -> tuple[Array, list[Estimates]]:
    """The odds of each pair, and the estimates of each round, which are made unless they are known.

    With `distinct`, every source is taken to have no duplicates of its own.
    """
    compared, made = pairs.compared, []
    odds = first_guess(compared)
    for number, network in enumerate(networks()):
        tick()
        informed = np.where(answered, answered * np.float32(CERTAIN), odds)
        weights = np.where(answered, np.float32(ANSWER_WEIGHT), np.float32(1))
        estimates = known[number] if known else pairs.estimate(informed, weights)
        estimates.distinct |= distinct
        made.append(estimates)
        signals = pairs.signals(informed, estimates)
        if answered.any():
            # The odds of an answered pair show how far off the model is, so they must not see the answer.
            signals[answered != 0] = pairs.signals(odds, estimates)[answered != 0]
        odds = network(compared.signals, signals)
    # Within a distinct source, only records that differ in nothing can be likely.
    differs = ((compared.levels > Level.MISSING) & (compared.levels < Level.NEARLY)).any(axis=1)
    odds = np.where(pairs.in_distinct(made[-1]) & differs, -np.logaddexp(0.3, -odds), odds)
    odds = np.select(
        [compared.identified > 0, compared.identified < 0],
        [np.maximum(odds + 4, 3.5), np.minimum(odds - 4, -2)],
        odds,
    )
    return odds, made
