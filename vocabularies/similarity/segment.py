"""An immutable index of texts, in NumPy arrays. It finds the few that are worth comparing with a value."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocabularies.similarity.definitions import Definitions
from vocabularies.similarity.entries import ConceptText, TextKind
from vocabularies.similarity.links import address_key, end_of, is_address
from vocabularies.similarity.phrases import ASIDE, Phrase, parts
from vocabularies.similarity.query import Query, rarity
from vocabularies.similarity.trigrams import Trigrams
from vocabularies.similarity.words import fold, inflection, stem

SAME_STEMS = 0.93
ANY_ORDER = 0.9
_STEP = 0.89
_INITIALS = 0.7
_PART_OF_LABEL = 0.8
# Where the words differ, a label in another language is more often a chance likeness than a translation.
# What is only like a close match is two steps from the concept.
_INEXACT = {TextKind.TRANSLATION: 0.88, TextKind.CLOSE_MATCH: 0.5, TextKind.REMEMBERED: 0.95}
# Such as `CC-BY-4.0`, which people write in many ways; not such as `DOID-1612`.
_WORDED_CODE = re.compile(r"(?:[A-Za-z]{2,}-)+\d{1,2}(?:\.\d+)*(?:-[A-Za-z-]+)?")
_FEWEST_NAMES = 100
_MOST_ROWS = 12
_MOST_LOOKED_UP = 50


class _Row(NamedTuple):
    entry: ConceptText
    # The entry's text, or one item of it.
    phrase: Phrase
    whole: bool


class Segment:
    """Keeps arrays and tuples, where lists would lengthen every pause of Python's garbage collector.

    It has a row for each text, and for each item that a text lists. A concept's rows are together.
    """

    def __init__(self, entries: Sequence[ConceptText]) -> None:
        entries = sorted(entries, key=attrgetter("concept"))
        self._codes = [entry for entry in entries if entry.kind in (TextKind.CODE, TextKind.LINK)]
        self._by_code = _places(
            address_key(entry.text) if entry.kind is TextKind.LINK else fold(entry.text)
            for entry in self._codes
        )
        self.definitions = Definitions([entry for entry in entries if entry.kind is TextKind.DEFINITION])
        rows = list(_rows(filter(_is_worded, entries)))
        self.entries = [row.entry for row in rows]
        self.concepts = np.array([entry.concept for entry in self.entries], np.int64)
        self.prominent = np.isin(self.concepts, _prominent(self._codes))
        short = {entry.concept for entry in self._codes if len(entry.text) <= 3 and entry.text.isalpha()}
        self.of_names = len(short) >= max(_FEWEST_NAMES, len(np.unique(self.concepts)) / 2)
        """Whether it lists languages, countries or the like, which codes of two or three letters show."""
        self.whole = np.array([row.whole for row in rows], bool)
        self.preferred = np.array(
            [e.kind in (TextKind.LABEL, TextKind.TRANSLATION) for e in self.entries], bool
        )
        self.trust = np.array([entry.kind.trust for entry in self.entries]) * np.where(
            self.whole, 1, _PART_OF_LABEL
        )
        self.inexact = np.array([_INEXACT.get(row.entry.kind, 1 if row.whole else 0.9) for row in rows])

        phrases = [row.phrase for row in rows]
        texts = [" ".join(phrase.words) for phrase in phrases]
        self.texts = np.array(texts, object)
        self.numbers = np.array([phrase.numbers() or None for phrase in phrases], object)
        self.trigrams = Trigrams(texts)
        self._by_text = _places(texts)
        self._by_stems = _places(phrase.joined() for phrase in phrases)
        self._by_bag = _places(phrase.bag(1) for phrase in phrases)
        self._by_initials = _places(
            row.phrase.initials() if row.whole and row.entry.kind not in _INEXACT else "" for row in rows
        )

        # One element for each word of each row, in the order of the rows.
        words = [word for phrase in phrases for word in phrase.words]
        stems = list(map(stem, words))
        self.stems = np.array(stems, object)
        self.actions = np.array([inflection(word)[1] for word in words], bool)
        self.counts = Counter(stems)
        self.lengths = np.array([len(phrase.words) for phrase in phrases], np.intp)
        self._starts = self.lengths.cumsum() - self.lengths
        row_of = np.repeat(np.arange(len(self.entries)), self.lengths)
        emphasis = np.fromiter(chain.from_iterable(phrase.emphasis for phrase in phrases), float)
        weights = emphasis * rarity([self.counts[each] for each in stems])
        self.shares = weights / np.bincount(row_of, weights)[row_of]

    @cached_property
    def modifiers(self) -> Counter[str]:
        """For each word, how many texts are that word and then another concept's text."""
        concepts, split = self.concepts.tolist(), (text.partition(" ") for text in self.texts)
        return Counter(
            first
            for concept, (first, _, rest) in zip(concepts, split, strict=True)
            if rest in self._by_text and concepts[self._by_text[rest][0]] != concept
        )

    def coded(self, value: str) -> list[ConceptText]:
        """The codes and links that a value is. An address may also end in a code."""
        keys = [address_key(value), fold(end_of(value))] if is_address(value) else [fold(value)]
        return [self._codes[place] for key in keys for place in self._by_code.get(key, ())]

    def looked_up(self, query: Query) -> dict[int, float]:
        """The rows that are the value in another form, each with the least that its spelling scores."""
        initials = query.phrase.initials()
        spelt_out = self._by_text.get(initials, ()) if len(initials) > 2 else ()
        found = [
            (self._by_initials.get(query.abbreviation, ()), _INITIALS - 0.3 * (len(query.abbreviation) < 3)),
            ([row for row in spelt_out if self.entries[row].text.isupper()], _INITIALS),
            # The last step of a path that is a label is the narrowest.
            *(
                (self._by_stems.get(step.joined(), ()), _STEP + at / 1000)
                for at, step in enumerate(query.steps[:9])
            ),
            (self._by_bag.get(query.phrase.bag(ASIDE), ()), ANY_ORDER),
            (self._by_stems.get(query.phrase.joined(), ()), SAME_STEMS),
        ]
        # One that is a single word of a long value shares too few trigrams with it to be found otherwise.
        least = {row: 0.0 for each in query.stems for row in self._by_stems.get(each, ())[:2]}
        least |= {row: score * self.inexact[row] for rows, score in found for row in rows[:_MOST_LOOKED_UP]}
        return least | dict.fromkeys(self._by_text.get(query.text, ()), 1.0)

    def rows_of(self, concepts: NDArray[np.int64]) -> NDArray[np.intp]:
        """The most trusted rows of each of these concepts."""
        starts = self.concepts.searchsorted(concepts)
        return _spans(starts, np.minimum(self.concepts.searchsorted(concepts, "right") - starts, _MOST_ROWS))

    def words_of(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        return _spans(self._starts[rows], self.lengths[rows])


def _spans(starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """Several ranges, one after another."""
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())


def _prominent(codes: Iterable[ConceptText]) -> list[int]:
    """The few concepts, if any, that have more codes than the rest: languages with a short one too."""
    counts = Counter(entry.concept for entry in codes if entry.kind is TextKind.CODE)
    usual = sorted(counts.values())[len(counts) * 95 // 100] if counts else 0
    return [concept for concept, count in counts.items() if count > usual]


def _is_worded(entry: ConceptText) -> bool:
    if entry.kind is TextKind.CODE:
        return bool(_WORDED_CODE.fullmatch(entry.text))
    return entry.kind not in (TextKind.LINK, TextKind.DEFINITION)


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
    # Most keys occur once, and need no list.
    places: dict[str, tuple[int, ...]] = {}
    repeated = defaultdict(list)
    for place, key in enumerate(keys):
        if places.setdefault(key, (place,))[0] != place:
            repeated[key].append(place)
    for key, later in repeated.items():
        places[key] += tuple(later)
    places.pop("", None)
    return places
