"""The stems that a set of labels uses, and which of them a given word may mean."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

_SHORTEST_PART = 4
_NEGATIONS = ("un", "non", "in", "im", "dis", "anti")


class Lexicon:
    def __init__(self, stems: Iterable[str]) -> None:
        self.stems = sorted(set(stems))
        self.ids = {stem: id_ for id_, stem in enumerate(self.stems)}
        # Values repeat their words, which is what makes a batch quick.
        self.like = lru_cache(maxsize=20_000)(self._like)

    def _like(self, stem: str, shortened: bool) -> dict[int, float]:
        """The ids of the stems that resemble this one, with a likeness from 0 to 1.

        A `shortened` word, such as `ling.`, resembles all that begin with it.
        """
        found: dict[int, float] = {}
        if len(stem) >= _SHORTEST_PART and stem.isalpha():
            for id_, likeness in (*self._same_beginning(stem), *self._misspelt(stem), *self._within(stem)):
                found[id_] = max(likeness, found.get(id_, 0))
        if shortened:
            found |= dict.fromkeys(self._starting_with(stem), 0.85)
        if stem in self.ids:
            found[self.ids[stem]] = 1.0
        return found

    def _starting_with(self, start: str) -> range:
        return range(bisect_left(self.stems, start), bisect_left(self.stems, start + "\U0010ffff"))

    def _same_beginning(self, stem: str) -> Iterator[tuple[int, float]]:
        """`lemma` and `lemmatizing`, and inflection in most languages."""
        for id_ in self._starting_with(stem[:_SHORTEST_PART]):
            other = self.stems[id_]
            shared = Prefix.similarity(stem, other)
            shorter, longer = sorted((len(stem), len(other)))
            if shared == shorter or (shared > _SHORTEST_PART and shared >= shorter - 2):
                yield id_, 0.3 + 0.6 * shared / longer * (shared / shorter) - 0.1 * (shared == _SHORTEST_PART)

    def _misspelt(self, stem: str) -> Iterator[tuple[int, float]]:
        # A typo seldom hits the first letter, and a short word with one is another word.
        span = self._starting_with(stem[0])
        near = process.extract(
            stem,
            self.stems[span.start : span.stop],
            scorer=OSA.distance,
            score_cutoff=1 if len(stem) < 8 else 2,
            limit=None,
        )
        for other, edits, place in near:
            longer = max(len(stem), len(other))
            if longer > _SHORTEST_PART:
                yield span.start + place, 1 - 1.9 * edits / longer

    def _within(self, stem: str) -> Iterator[tuple[int, float]]:
        """The last part of a compound: `mapping` in `geomapping`."""
        for at in range(2, len(stem) - _SHORTEST_PART + 1):
            if stem[at:] in self.ids and stem[:at] not in _NEGATIONS:
                yield self.ids[stem[at:]], 0.3 + 0.5 * (len(stem) - at) / len(stem)
