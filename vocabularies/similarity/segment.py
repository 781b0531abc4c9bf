"""An immutable inverted index, in NumPy arrays, which scores a value against all its texts at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocabularies.similarity.definitions import Definitions
from vocabularies.similarity.entries import ConceptText, TextKind
from vocabularies.similarity.lexicon import Lexicon
from vocabularies.similarity.phrases import ASIDE, Phrase, parts
from vocabularies.similarity.query import Query, rarity
from vocabularies.similarity.trigrams import Trigrams
from vocabularies.similarity.words import fold, inflection, stem

_PART_OF_LABEL = 0.8
_SAME_STEMS = 0.93
_ANY_ORDER = 0.9
_INITIALS = 0.7
# `forms` is further from `forming` than `formed` is.
_OTHER_FORM = 0.9
# Where the words differ, a label in another language is more often a chance likeness than a translation.
_INEXACT = {TextKind.TRANSLATION: 0.88, TextKind.CLOSE_MATCH: 0.85, TextKind.REMEMBERED: 0.95}


class _Row(NamedTuple):
    entry: ConceptText
    # The entry's text, or one item of it.
    phrase: Phrase
    whole: bool


class Segment:
    """Keeps arrays and tuples, where lists would lengthen every pause of Python's garbage collector."""

    def __init__(self, entries: Sequence[ConceptText]) -> None:
        self._codes = [entry for entry in entries if entry.kind is TextKind.CODE]
        self._by_code = _places(fold(entry.text) for entry in self._codes)
        self.definitions = Definitions([entry for entry in entries if entry.kind is TextKind.DEFINITION])
        rows = list(
            _rows(entry for entry in entries if entry.kind not in (TextKind.CODE, TextKind.DEFINITION))
        )
        self.entries = [row.entry for row in rows]
        self.concepts = np.array([entry.concept for entry in self.entries], np.int64)
        self._trust = np.array([row.entry.kind.trust * (1 if row.whole else _PART_OF_LABEL) for row in rows])
        self._inexact = np.array([_INEXACT.get(row.entry.kind, 1 if row.whole else 0.9) for row in rows])

        phrases = [row.phrase for row in rows]
        texts = [" ".join(phrase.words) for phrase in phrases]
        self._trigrams = Trigrams(texts)
        self._by_text = _places(texts)
        self._by_stems = _places(phrase.joined() for phrase in phrases)
        self._by_bag = _places(phrase.bag(1) for phrase in phrases)
        self._by_initials = _places(
            row.phrase.initials() if row.whole and row.entry.kind not in _INEXACT else "" for row in rows
        )

        # One element for each word of each row, in the order of the rows.
        stems = [stem(word) for phrase in phrases for word in phrase.words]
        self._actions = np.array([inflection(word)[1] for phrase in phrases for word in phrase.words])
        self._lexicon = Lexicon(stems)
        self._stem_of = np.array([self._lexicon.ids[s] for s in stems], np.intp)
        self._lengths = np.array([len(phrase.words) for phrase in phrases], np.intp)
        self._starts = self._lengths.cumsum() - self._lengths
        row_of = np.repeat(np.arange(len(self.entries)), self._lengths)
        self._counts = np.bincount(self._stem_of)
        self._rows_by_stem = row_of[np.argsort(self._stem_of, kind="stable")]
        self._stem_ends = self._counts.cumsum()
        emphasis = np.fromiter(chain.from_iterable(phrase.emphasis for phrase in phrases), float)
        weights = emphasis * rarity(self._counts[self._stem_of])
        self._shares = weights / np.bincount(row_of, weights)[row_of]

    def coded(self, value: str) -> list[ConceptText]:
        return [self._codes[place] for place in self._by_code.get(fold(value), ())]

    def count(self, word_stem: str) -> int:
        id_ = self._lexicon.ids.get(word_stem)
        return 0 if id_ is None else int(self._counts[id_])

    def scores(self, query: Query) -> NDArray[np.float64]:
        """For each row, from 0 to 1."""
        scores = np.zeros(len(self.entries))
        if not self.entries:
            return scores
        near, spelling = self._trigrams.like(query.text)
        rows, wording = self._wording(query)
        scores[near] = 0.15 * spelling
        scores[rows] += 0.78 * wording
        scores[near] = np.maximum(scores[near], 0.85 * spelling**2)

        def lift(found: Sequence[int], score: float) -> None:
            for row in found:
                scores[row] = max(scores[row], score)

        lift(self._by_stems.get(query.phrase.joined(), ()), _SAME_STEMS)
        lift(self._by_bag.get(query.phrase.bag(ASIDE), ()), _ANY_ORDER)
        if query.abbreviation:
            lift(
                self._by_initials.get(query.abbreviation, ()), _INITIALS - 0.3 * (len(query.abbreviation) < 3)
            )
        if len(initials := query.phrase.initials()) > 2:
            lift([r for r in self._by_text.get(initials, ()) if self.entries[r].text.isupper()], _INITIALS)
        scores *= self._inexact
        lift(self._by_text.get(query.text, ()), 1)
        return scores * self._trust

    def _wording(self, query: Query) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The rows with a word like one of the value's, and how fully the two cover one another."""
        alike = [self._lexicon.like(*word) for word in zip(query.stems, query.shortened, strict=True)]
        ids = sorted({id_ for found in alike for id_ in found})
        if not ids:
            return np.zeros(0, np.intp), np.zeros(0)
        # The last column stands for every other stem.
        column_of = np.full(len(self._counts), len(ids))
        column_of[ids] = range(len(ids))
        likeness = np.zeros((len(alike), len(ids) + 1))
        for word, found in enumerate(alike):
            likeness[word, column_of[list(found)]] = list(found.values())

        ends, counts = self._stem_ends, self._counts
        rows = np.unique(np.concatenate([self._rows_by_stem[ends[i] - counts[i] : ends[i]] for i in ids]))
        lengths = self._lengths[rows]
        firsts = lengths.cumsum() - lengths
        words = np.repeat(self._starts[rows] - firsts, lengths) + np.arange(lengths.sum())
        pairs = likeness[:, column_of[self._stem_of[words]]]
        pairs[query.actions[:, None] != self._actions[words]] *= _OTHER_FORM
        found_in_row = np.maximum.reduceat(pairs, firsts, axis=1)

        best = np.zeros(len(rows))
        for reading in query.readings:
            of_value = reading.shares @ found_in_row[reading.words]
            of_row = np.add.reduceat(pairs[reading.words].max(axis=0) * self._shares[words], firsts)
            # A value that adds words to a label usually names a case of it; one that lacks some may not.
            best = np.maximum(best, reading.trust * of_row**0.75 * of_value**0.45)
        return rows, best


def _rows(entries: Iterable[ConceptText]) -> Iterator[_Row]:
    seen = set()
    for entry in entries:
        key = entry.concept, fold(entry.text)
        if key not in seen and (phrase := Phrase.of(entry.text)).words:
            seen.add(key)
            yield _Row(entry, phrase, whole=True)
            # Which item of a remembered list went to which concept is not known.
            if entry.kind is not TextKind.REMEMBERED:
                items = map(Phrase.of, parts(entry.text))
                yield from (_Row(entry, item, whole=False) for item in items if item.words)


def _places(keys: Iterable[str]) -> dict[str, tuple[int, ...]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return {key: tuple(found) for key, found in places.items() if key}
