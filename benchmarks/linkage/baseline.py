"""What the matcher has to beat: TF-IDF on character 3- and 4-grams, at the best threshold for each set."""

from collections import Counter

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from benchmarks.linkage.sets import Labelled, Score, score_of
from linkage.matching.arrays import Array, matrix, unit_rows

SHORT = 120
"""Columns with more characters on average are left out."""
THRESHOLDS = np.arange(0.1, 1, 0.025)


def baseline(labelled: Labelled) -> Score:
    """Mutual best matches between two sources, or connected components, whichever does better."""
    vectors, size = _vectors(labelled), len(labelled.rows)
    cosines = (vectors @ vectors.T).toarray()
    np.fill_diagonal(cosines, 0)
    choices = [np.nonzero(np.triu(cosines >= THRESHOLDS[0]))]
    names, sources = np.unique([row.source for row in labelled.rows], return_inverse=True)
    if len(names) == 2:
        best = (cosines * (sources[:, None] != sources)).argmax(axis=1)
        mutual = np.flatnonzero(best[best] == np.arange(size))
        choices.append((mutual, best[mutual]))
    entities = np.unique([row.entity for row in labelled.rows], return_inverse=True)[1]

    def score(left: Array, right: Array, threshold: float) -> Score:
        near = cosines[left, right] >= threshold
        links = matrix(left[near], right[near], np.ones(near.sum()), (size, size))
        return score_of(connected_components(links, directed=False)[1], entities, entities)

    return max((score(*pairs, each) for pairs in choices for each in THRESHOLDS), key=lambda each: each.f1)


def _vectors(labelled: Labelled) -> sparse.csr_array:
    texts = [
        {name: value if isinstance(value, str) else " ".join(value) for name, value in row.values.items()}
        for row in labelled.rows
    ]
    long = {
        name
        for name in set().union(*texts)
        if np.mean([len(each[name]) for each in texts if each.get(name)] or [0]) > SHORT
    }
    columns: dict[str, int] = {}
    cells = []
    for number, each in enumerate(texts):
        words = [f" {word} " for name in each if name not in long for word in each[name].lower().split()]
        grams = Counter(
            word[at : at + n] for word in words for n in (3, 4) for at in range(len(word) - n + 1)
        )
        cells += [(number, columns.setdefault(gram, len(columns)), count) for gram, count in grams.items()]
    rows, grams_at, counts = np.array(cells).T
    rarity = 1 + np.log((1 + len(texts)) / (1 + np.bincount(grams_at)))
    weights = (1 + np.log(counts)) * rarity[grams_at]
    return unit_rows(matrix(rows, grams_at, weights, (len(texts), len(columns))))
