"""A value, prepared once for all the segments that it is compared with."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vocabularies.similarity.phrases import ASIDE, Phrase, parts
from vocabularies.similarity.words import STOP_WORDS, fold, inflection, stem

_FIRST_ITEM = 0.95
_LATER_ITEM = 0.9
_HEAD = 1.15
_ADVERB = 0.6
_SHORTENED = re.compile(r"\b([^\W\d_]{3,6})\.(?!\w)")
_ABBREVIATION = re.compile(r"((?:[^\W\d_]\.?){2,6}?)s?")


def rarity(counts: ArrayLike) -> NDArray[np.float64]:
    """An inverse document frequency. It ignores the index's size, so that scores stay steady."""
    return np.log1p(1000 / (np.asarray(counts) + 20))


class QueryItem(NamedTuple):
    """The whole value, or one item that it lists."""

    words: NDArray[np.intp]
    shares: NDArray[np.float64]
    trust: float


class Query:
    def __init__(self, value: str, count: Callable[[str], int]) -> None:
        self.value = value.strip()
        self.phrase = Phrase.of(value)
        self.negated = any(word.startswith(("un", "non")) for word in self.phrase.words)
        self.steps = [Phrase.of(step) for step in value.split(" > ")] if " > " in value else []
        """Those of a path, such as `History > Papyrology`."""
        self.aside = " ".join(word for word, weight in zip(*self.phrase, strict=True) if weight == ASIDE)
        self.numbers = self.phrase.numbers()
        self.text = " ".join(self.phrase.words)
        self.stems = [stem(word) for word in self.phrase.words]
        self.actions = np.array([inflection(word)[1] for word in self.phrase.words])
        dotted = _SHORTENED.findall(fold(value))
        self.shortened = np.array([word in dotted for word in self.phrase.words])
        short = _ABBREVIATION.fullmatch(self.value)
        capitals = short and sum(map(str.isupper, short[1])) > 1
        self.abbreviation = short[1].replace(".", "").lower() if short and capitals else ""

        weights = rarity([count(word_stem) for word_stem in self.stems]) * self.phrase.emphasis
        weights *= _roles(self.phrase)
        self.readings = [QueryItem(np.arange(len(weights)), weights / weights.sum(), 1)]
        for place, part in enumerate(parts(value)):
            wanted = set(Phrase.of(part).words)
            words = np.flatnonzero([word in wanted for word in self.phrase.words])
            if not len(words):
                break
            trust = (_LATER_ITEM if place else _FIRST_ITEM) * (weights[words].sum() / weights.sum()) ** 0.1
            # An item that is only `a` or `to` does not become the whole of anything.
            self.readings.append(QueryItem(words, weights[words] / max(weights[words].sum(), 1), trust))


def _roles(phrase: Phrase) -> list[float]:
    """English names a thing last, before any `of` or `for`; and an adverb never names it."""
    roles = [_ADVERB if word.endswith(("ally", "tly", "ely")) else 1.0 for word in phrase.words]
    head = None
    for place, (word, emphasis) in enumerate(zip(*phrase, strict=True)):
        if word in STOP_WORDS and word not in ("and", "or") and head is not None:
            break
        if emphasis == 1:
            head = place
    if head is not None:
        roles[head] *= _HEAD
    return roles
