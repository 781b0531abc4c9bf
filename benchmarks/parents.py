"""Measure suggested parents, by hiding each concept's own in real vocabularies.

    python -m benchmarks.parents [--fit] FILE...

KGPORTAL_EMBEDDING_MODEL names a model to use. `--fit` prints the weights that suit these files best.
"""

import random
import sys
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import show
from benchmarks.in_process import signed_in

SAMPLE = 500


def hidden(file: Path, number: int) -> list[tuple[Any, set[int]]]:
    """For a sample of the concepts that have parents: the evidence for each candidate, and the true ones."""
    from django.conf import settings
    from django.core.management import call_command

    from curation.cleaning.parents import tree_of, weigh
    from vocabularies.actions import create_vocabulary

    vocabulary, _ = create_vocabulary(code=f"v{number}", file=(file.name, file.read_bytes()))
    if settings.KGPORTAL_EMBEDDING_MODEL:
        call_command("embed", verbosity=0)
    tree = tree_of(vocabulary)
    placed = [each for each in vocabulary.concepts.active().order_by("uri") if each.pk in tree.parents]
    sample = random.Random(0).sample(placed, min(SAMPLE, len(placed)))
    truths = (set(tree.parents[each.pk]) for each in sample)
    return list(zip(weigh(vocabulary, sample, tree), truths, strict=True))


def report(name: str, cases: list[tuple[Any, set[int]]]) -> None:
    from vocabularies.quality.parents import chances

    ranked = [
        ([(pk in truth, chance) for pk, chance in chances(found)[:5]] or [(False, 0)])
        for found, truth in cases
    ]
    first, five = (np.mean([any(right for right, _ in each[:most]) for each in ranked]) for most in (1, 5))
    show(f"{name} ({len(cases)} concepts)", f"first {first:.0%}, among five {five:.0%}")
    show_bands([each[0] for each in ranked])


def show_bands(answers: list[tuple[bool, float]]) -> None:
    """How many answers are right, beside how many their confidence promises."""
    for least, most in ((0.6, 2), (0.3, 0.6), (0, 0.3)):
        if band := [(right, sure) for right, sure in answers if least <= sure < most]:
            right, promised = map(sum, zip(*band, strict=True))
            show(f"  from {least:.0%} sure", f"{right} of {len(band)} right, {promised:.0f} expected")


def fit_line(cases: list[tuple[Any, set[int]]]) -> None:
    """A logistic regression on the log-odds of each first suggestion, by Newton's method."""
    from vocabularies.quality.parents import raw_chances

    firsts = [(best[0][1], best[0][0] in truth) for found, truth in cases if (best := raw_chances(found))]
    chance, right = np.array(firsts).T
    signals, line = np.column_stack([np.log(chance / (1 - chance)), np.ones(len(chance))]), np.zeros(2)
    for _ in range(20):
        said = 1 / (1 + np.exp(-signals @ line))
        line += np.linalg.solve(signals.T * said * (1 - said) @ signals, signals.T @ (right - said))
    print("For the present weights: SLOPE, OFFSET = {:.1f}, {:.1f}".format(*line))


def fit(cases: list[tuple[Any, set[int]]]) -> None:
    """A conditional logit by gradient ascent. "None of them" has the score 0."""
    from vocabularies.quality.parents import Evidence

    rows = [
        (at, pk in truth, astuple(each))
        for at, (found, truth) in enumerate(cases)
        for pk, each in found.items()
    ]
    case, right, signals = (np.array(column) for column in zip(*rows, strict=True))
    weights, step = np.zeros(signals.shape[1]), np.zeros(signals.shape[1])
    for _ in range(3000):
        odds = np.exp(signals @ weights)
        wanted = odds * right / (np.bincount(case, odds * right)[case] + 1e-12)
        slope = signals.T @ (wanted - odds / (1 + np.bincount(case, odds))[case]) - weights / 4
        step = 0.95 * step + 0.1 * slope / len(cases)
        weights += step
    print(
        ", ".join(
            f"{field.name}={weight:.1f}" for field, weight in zip(fields(Evidence), weights, strict=True)
        )
    )


def main(arguments: list[str]) -> None:
    files = [Path(each) for each in arguments if each != "--fit"]
    with signed_in():
        sets = [hidden(file, number) for number, file in enumerate(files)]
        for file, cases in zip(files, sets, strict=True):
            report(file.name, cases)
        if "--fit" in arguments:
            fit(together := [case for cases in sets for case in cases])
            fit_line(together)


if __name__ == "__main__":
    main(sys.argv[1:])
