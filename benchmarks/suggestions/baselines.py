"""The usual ways to rank labels. Each gives a value's score against every text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import log

import numpy as np
from rapidfuzz import utils

from vocabularies.similarity.vectors import VectorStore

Scorer = Callable[[str], np.ndarray]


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

    arrays = {gram: (np.array(list(rows)), np.array(list(rows.values()))) for gram, rows in postings.items()}

    def score(value: str) -> np.ndarray:
        scores = np.zeros(len(texts))
        for gram, weight in vector(count(value)).items():
            rows, weights = arrays[gram]
            scores[rows] += weight * weights
        return scores

    return score


def embeddings(texts: Sequence[str], meanings: VectorStore) -> Scorer:
    """Plain cosine."""
    labels = meanings.of_texts(texts, keep=True).at(slice(None))
    return lambda value: labels @ meanings.of_texts([value]).at(slice(None))[0]
