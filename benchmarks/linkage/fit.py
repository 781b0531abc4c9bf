"""Fit the weights that turn the matcher's signals into odds, and write them to the package."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from scipy.special import expit

from benchmarks.linkage import catalogues
from benchmarks.linkage import made_up as made
from benchmarks.linkage.sets import PUBLIC, Labelled, public
from linkage.matching import blocking, scoring
from linkage.matching.arrays import Array
from linkage.matching.comparison import compare
from linkage.matching.context import Context
from linkage.matching.profiles import Profiles
from linkage.matching.records import Table
from linkage.matching.scoring import SIGNALS, Network

ROUNDS = 4
HIDDEN = 16
WEIGHTS = dict.fromkeys(PUBLIC, 1.5) | {"catalogue": 2, "authors": 2}
STEPS = 4000
DECAY = 6e-4
NOISE = 0.2
"""Added to the standardised signals, so that the weights lean on no single one."""
DIRECTIONS = np.array(list(SIGNALS.values()), np.float32)


def variants(name: str) -> Iterator[tuple[str, Labelled]]:
    whole = public(name)
    half = whole.sampled(0.5 if name == "products" else 0.25, seed=1)
    some = whole.sampled(1 if name == "products" else 0.5, seed=2)
    columns = [column for column in whole.rows[0].values if column != "name"]
    yield "as it is", some
    yield "overlap 10%", some.overlapping(0.1)
    yield "overlap 30%", some.overlapping(0.3, seed=1)
    yield "no duplicates", some.overlapping(0, seed=2).poured()
    yield "one text", half.as_one_text()
    yield "fewer columns", half.without(*columns[::2]).overlapping(0.6)
    if name != "people":
        yield "names only", half.without(*columns)
        yield "one source", half.poured()
        yield "one source, overlap 20%", some.overlapping(0.2, seed=3).poured()
        for source in sorted({row.source for row in whole.rows}):
            yield f"{source} alone", some.only(source)
    if name == "papers":
        for seed, shape in enumerate([made.large_groups, made.large_groups, made.clean_and_dirty]):
            yield f"copies {seed}", made.copied(whole.only("acm"), shape, 700, 0.5, 0.6 + seed / 5, seed)
    if name == "people":
        originals = whole.overlapping(0)
        for seed, shape in enumerate([made.large_groups, made.two_sources]):
            yield f"copies {seed}", made.copied(originals, shape, 700, 0.3, 1, seed)
    for seed in range(8):
        few = whole.sampled(0.004 * (1 + seed), seed).overlapping(0.4, seed)
        yield f"few {seed}", few.poured() if seed % 2 else few


def catalogue_variants() -> Iterator[tuple[str, Labelled]]:
    half = catalogues.clarin(0)
    named_once = replace(half, rows=list({row.values["name"]: row for row in half.rows}.values()))
    for title, labelled in (("rows", half), ("records", named_once), ("no duplicates", half.overlapping(0))):
        for left_out in ((), ("size", "keyword"), ("size", "description"), ("size", "url")):
            yield f"{title} without {left_out}", labelled.without(*left_out)
    lessons = catalogues.lessons(0)
    yield "lessons", lessons
    yield "lessons without addresses", lessons.without("url")
    yield "both", replace(lessons, rows=lessons.rows + named_once.rows)


def inventions(subject: str, first_seed: int = 0) -> Iterator[tuple[str, Labelled]]:
    shapes = [
        *[(made.two_sources, share) for share in (0.08, 0.3, 0.9)],
        *[(made.one_source, share) for share in (0, 0.04, 0.2, 0.7)],
        *[
            (shape, 0.5)
            for shape in (made.many_sources, made.large_groups, made.clean_and_dirty, made.nearly_clean)
        ],
    ]
    tiny = [
        (made.one_source, 0),
        (made.one_source, 0.15),
        (made.two_sources, 0.3),
        (made.one_source, 0.3),
    ] * 2
    for seed, (shape, share) in enumerate(shapes + tiny, first_seed):
        random = Random(f"{subject} {seed}")
        size = random.choice([6, 10, 20, 50] if seed - first_seed >= len(shapes) else [300, 600, 900])
        noise, siblings = random.uniform(0.2, 1.3), random.choice([0, 0.03, 0.1, 0.2, 0.4])
        made_set = made.made_up(subject, shape, size, share, noise, siblings, seed)
        columns = [column for column in made_set.rows[0].values if column != "name"]
        made_set = made_set.without(*random.sample(columns, random.randint(0, len(columns) // 2)))
        if random.random() < 0.15:
            made_set = made_set.without(*made.KINDS, "description", "tracks").as_one_text()
        elif random.random() < 0.15:
            made_set = made.with_local_columns(made_set, seed)
        yield f"{shape.__name__} {share} of {size}", made_set


def few_doubled(subject: str, noise: float, siblings: float) -> Iterator[tuple[str, Labelled]]:
    """As a catalogue has them: in one source, and with few duplicates."""
    for seed in range(200, 216):
        share, size = (0.01, 0.02, 0.04, 0.08)[seed % 4], (150, 600)[seed // 4 % 2]
        yield f"list {seed}", made.made_up(subject, made.one_source, size, share, noise, siblings, seed)


@dataclass
class Example:
    subject: str
    title: str
    pairs: Context
    entities: Array

    @classmethod
    def of(cls, subject: str, title: str, labelled: Labelled) -> "Example":
        table = Table(labelled.records())
        profiles = Profiles(table)
        keys = blocking.candidates(profiles, blocking.signatures(profiles), np.ones(table.size, bool))
        compared = compare(profiles, keys)
        entities = np.unique([row.entity for row in sorted(labelled.rows)], return_inverse=True)[1]
        return cls(subject, title, Context(table, compared), entities)

    @property
    def truth(self) -> Array:
        return self.entities[self.pairs.left] == self.entities[self.pairs.right]

    @property
    def weights(self) -> Array:
        """Large groups have very many pairs, and real sets count for more than made-up ones."""
        sizes = np.bincount(self.entities)[self.entities]
        crowd = np.maximum(np.maximum(sizes[self.pairs.left], sizes[self.pairs.right]) / 3, 1)
        matches = (self.truth / crowd).sum()
        return WEIGHTS.get(self.subject, 1) / crowd / (matches + 40) ** 0.5


def examples() -> list[Example]:
    families = [
        *((name, variants(name)) for name in PUBLIC),
        *((subject, inventions(subject)) for subject in made.SUBJECTS),
        *((each, inventions(each, 100)) for each in ("mixtures", "citations", "persons", "restaurants")),
        ("authors", few_doubled("authors", noise=1.2, siblings=0.1)),
        ("steps", few_doubled("steps", noise=0.4, siblings=0.3)),
        ("catalogue", catalogue_variants()),
    ]
    return [Example.of(subject, *each) for subject, sets in families for each in sets]


def fit(training: list[Example]) -> list[Network]:
    random = np.random.default_rng(0)
    odds = [scoring.first_guess(each.pairs.compared) for each in training]
    truth = np.concatenate([each.truth for each in training])
    weights = np.concatenate([each.weights for each in training])
    networks = []
    for _ in range(ROUNDS):
        signals = [
            np.hstack([pairs.compared.signals, pairs.signals(last, pairs.estimate(last, np.ones(len(last))))])
            for pairs, last in zip((each.pairs for each in training), odds, strict=True)
        ]
        # Most pairs are plainly no match, and a sample of those stands for all.
        share = np.where(truth | (np.concatenate(odds) > -4.5), 1, 0.15)
        chosen = random.random(len(share)) < share
        x = np.concatenate(signals)[chosen].astype(np.float32)
        networks.append(_descend(x, truth[chosen], (weights / share)[chosen].astype(np.float32), random))
        # Each set's odds are jolted, so that the next round learns to recover where this one is far off.
        odds = [networks[-1](each) + np.float32(random.normal(0, 1)) for each in signals]
    return networks


def _descend(x: Array, truth: Array, weights: Array, random: np.random.Generator) -> Network:
    """Adam on the log loss, which after each step puts back to 0 the weights that have the wrong sign."""
    mean, scale = x.mean(axis=0), x.std(axis=0) + 0.1
    x, weights = (x - mean) / scale, weights / weights.mean()
    start = np.abs(random.normal(0, 0.08, (len(mean), HIDDEN))) * DIRECTIONS[:, None]
    shapes = (start, random.normal(0, 1, HIDDEN), np.full(HIDDEN, 0.3), np.zeros(len(mean)), np.zeros(1))
    parameters = hidden, biases, output, linear, intercept = [each.astype(np.float32) for each in shapes]
    moments = [np.zeros((2, *each.shape), np.float32) for each in parameters]
    noise = random.standard_normal((20_000, len(mean)), np.float32)
    for step in range(STEPS):
        at = random.integers(len(x), size=512)
        batch = x[at] + NOISE * noise[random.integers(len(noise) - 512) :][:512]
        units = np.tanh(batch @ hidden + biases)
        error = (expit(units @ output + batch @ linear + intercept) - truth[at]) * weights[at] / len(at)
        back = np.outer(error, output) * (1 - units**2)
        slopes = batch.T @ back + DECAY * hidden, back.sum(axis=0), error @ units + 1e-4 * output
        for parameter, slope, (first, second) in zip(
            parameters, (*slopes, error @ batch + DECAY * linear, error.sum()), moments, strict=True
        ):
            first += 0.1 * (slope - first)
            second += max(0.005, 1 / (step + 1)) * (slope**2 - second)
            parameter -= 0.015 * (1 - step / STEPS) * first / (np.sqrt(second) + 1e-7)
        hidden[hidden * DIRECTIONS[:, None] < 0] = linear[linear * DIRECTIONS < 0] = output[output < 0] = 0
    hidden, linear = hidden / scale[:, None], linear / scale
    return Network(hidden, biases - mean @ hidden, output, linear, intercept - mean @ linear)


def write(networks: list[Network]) -> None:
    rounds = [
        {name: value.astype(float).round(4).tolist() for name, value in vars(each).items()}
        for each in networks
    ]
    scoring.WEIGHTS.write_text(
        json.dumps({"signals": list(SIGNALS), "rounds": rounds}, separators=(",", ":")) + "\n"
    )


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    write(fit(examples()))


if __name__ == "__main__":
    main()
