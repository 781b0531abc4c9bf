"""The usual ways to rank labels. Each gives a value's score against every text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import log

import numpy as np
from rapidfuzz import fuzz, process, utils

from vocabularies.similarity.entries import ConceptText
from vocabularies.similarity.segment import Segment
from vocabularies.similarity.vectors import VectorStore

Scorer = Callable[[str], np.ndarray]


def wratio(texts: Sequence[str]) -> Scorer:
    choices = [utils.default_process(text) for text in texts]
    return lambda value: process.cdist([utils.default_process(value)], choices, scorer=fuzz.WRatio)[0] / 100


def trigrams(texts: Sequence[str]) -> Scorer:
    """TF-IDF on character trigrams within words, with smoothed IDF and cosine."""

    def count(text: str) -> Counter[str]:
        words = [f" {word} " for word in utils.default_process(text).split()]
        return Counter(word[at : at + 3] for word in words for at in range(len(word) - 2))

    counts = [count(text) for text in texts]
    frequencies = Counter(gram for grams in counts for gram in grams)

    def vector(grams: Counter[str]) -> dict[str, float]:
        weights = {
            gram: times * (log((1 + len(texts)) / (1 + frequencies[gram])) + 1)
            for gram, times in grams.items()
            if gram in frequencies
        }
        length = sum(weight**2 for weight in weights.values()) ** 0.5
        return {gram: weight / length for gram, weight in weights.items()}

    postings: dict[str, dict[int, float]] = defaultdict(dict)
    for row, grams in enumerate(counts):
        for gram, weight in vector(grams).items():
            postings[gram][row] = weight

    def score(value: str) -> np.ndarray:
        scores = np.zeros(len(texts))
        for gram, weight in vector(count(value)).items():
            scores[list(postings[gram])] += weight * np.array(list(postings[gram].values()))
        return scores

    return score


def embeddings(texts: Sequence[str], meanings: VectorStore) -> Scorer:
    """Plain cosine. The segment is only the way to the stored vectors."""
    segment = Segment([ConceptText(place, text) for place, text in enumerate(texts)])
    meanings.compute(meanings.missing([segment]))

    def score(value: str) -> np.ndarray:
        scores = np.zeros(len(texts))
        scores[segment.concepts] = next(meanings.closeness([value], [segment]))[segment]
        return scores

    return score


def summed(first: Scorer, second: Scorer) -> Scorer:
    return lambda value: (first(value) + second(value)) / 2
