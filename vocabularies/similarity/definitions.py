"""Matching a value's words against definitions."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vocabularies.similarity.entries import ConceptText
from vocabularies.similarity.query import Query
from vocabularies.similarity.words import STOP_WORDS, WORD, fold, stem

# A word that more definitions use says less about each. At this many, it says half.
_COMMON = 20


class Definitions:
    def __init__(self, entries: Sequence[ConceptText]) -> None:
        self.entries = entries
        self.concepts = np.array([entry.concept for entry in entries], np.int64)
        places = defaultdict(list)
        for place, entry in enumerate(entries):
            for word_stem in {stem(word) for word in set(WORD.findall(fold(entry.text))) - STOP_WORDS}:
                places[word_stem].append(place)
        self._places = {word_stem: np.array(found, np.int32) for word_stem, found in places.items()}

    def shares(self, query: Query) -> NDArray[np.float64]:
        """For each definition, how much of the value it has, from 0 to 1."""
        shares = np.zeros(len(self.entries))
        for word_stem, share in zip(query.stems, query.readings[0].shares, strict=True):
            if (places := self._places.get(word_stem)) is not None:
                shares[places] += share * _COMMON / (_COMMON + len(places) - 1)
        return shares

    def pick(self, shares: NDArray[np.float64], concepts: NDArray[np.int64]) -> NDArray[np.float64]:
        """The shares of these concepts; 0 for one with no definition."""
        if not self.entries:
            return np.zeros(len(concepts))
        places = self.concepts.searchsorted(concepts).clip(max=len(shares) - 1)
        return shares[places] * (self.concepts[places] == concepts)
