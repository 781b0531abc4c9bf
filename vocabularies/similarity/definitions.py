"""Matching a value's words against definitions, for a value that shares none with a label."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from vocabularies.similarity.entries import POSSIBLE, WEAK, ConceptText
from vocabularies.similarity.query import Query
from vocabularies.similarity.words import STOP_WORDS, WORD, fold, stem

# A word that more definitions use says less about each. At this many, it says half.
_COMMON = 20


class Definitions:
    def __init__(self, entries: Sequence[ConceptText]) -> None:
        self._entries = entries
        places = defaultdict(list)
        for place, entry in enumerate(entries):
            for word_stem in {stem(word) for word in set(WORD.findall(fold(entry.text))) - STOP_WORDS}:
                places[word_stem].append(place)
        self._places = {word_stem: np.array(found, np.int32) for word_stem, found in places.items()}

    def using(self, query: Query) -> Iterator[tuple[ConceptText, float]]:
        """The definitions that use the value's words, best first. None is more than barely possible."""
        shares = np.zeros(len(self._entries))
        for word_stem, share in zip(query.stems, query.readings[0].shares, strict=True):
            if (places := self._places.get(word_stem)) is not None:
                shares[places] += share * _COMMON / (_COMMON + len(places) - 1)
        scores = 1.1 * POSSIBLE * np.sqrt(shares)
        found = np.flatnonzero(scores >= WEAK)
        for place in found[np.argsort(-scores[found], kind="stable")]:
            yield self._entries[place], scores[place]
