"""Ranking concepts for a value."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from vocabularies.similarity import teamwork
from vocabularies.similarity.entries import ConceptText, Hit
from vocabularies.similarity.hits import coded_hit, hits_of, in_order
from vocabularies.similarity.incremental_index import IncrementalIndex
from vocabularies.similarity.links import is_address, words_of
from vocabularies.similarity.query import Query
from vocabularies.similarity.ranker import Ranker, fitted
from vocabularies.similarity.shortlist import Shelf, Skipped, shortlist
from vocabularies.similarity.signals import Comparison, Meaning, Parents, compare
from vocabularies.similarity.vectors import VectorStore
from vocabularies.similarity.words import WORD, fold

_LONGEST_VALUE = 400
_SHORTLIST = 24
_LAST_RESORT = 0.4
# What is taken from the logarithm of the odds.
_LOOK_ALIKE, _UNMODIFIED = 6, 3
_SAME_NAME = 0.5
_USUAL_MODIFIER = 10
_PART = 100
# So many values are a queue, which will be ranked again.
_KEPT_FROM = 200
_COSINES_AT_ONCE = 16 << 20


class Preference(NamedTuple):
    """The preferred vocabularies, and the factor by which scores outside them are lowered."""

    vocabularies: Collection[Hashable] = ()
    elsewhere: float = 0.6
    last_resort: Hashable = None
    """The keywords, where a fair concept of the preferred vocabularies is better than a near miss."""

    def factor(self, vocabulary: Hashable) -> float:
        if vocabulary == self.last_resort:
            return _LAST_RESORT
        return self.elsewhere if self.vocabularies and vocabulary not in self.vocabularies else 1


ANYWHERE = Preference()


class Question(NamedTuple):
    value: str
    aim: Preference = ANYWHERE
    context: Collection[int] = ()
    """Concepts that occur with the value. Their relatives win between near equals."""
    without: Collection[int] = ()
    """Concepts that do not count."""
    skipped: Skipped = None
    """Tells which texts do not count."""


class Index:
    """Searches the indexes of several vocabularies. It is cheap to make, and threads may share it."""

    def __init__(
        self, indexes: Mapping[Any, Sequence[IncrementalIndex]], parents: Parents | None = None
    ) -> None:
        self._parts = [
            (vocabulary, segment, stale)
            for vocabulary, parts in indexes.items()
            for index in parts
            for segment, stale in index.segments()
        ]
        self._parents = parents or {}
        self.general: Ranker | None = None
        """Takes the place of the weights that come with the portal."""
        self.tuned: dict[Hashable, Ranker] = {}
        """The weights for vocabularies that have their own, when ranking with the embedding model."""
        self.segments = [segment for _, segment, _ in self._parts]

    def texts(self, vocabulary: Hashable) -> Iterator[ConceptText]:
        """Those of a vocabulary that values are compared with. One that lists items comes more than once."""
        for owner, segment, stale in self._parts:
            if owner == vocabulary:
                yield from (entry for entry in segment.entries if entry.concept not in stale)

    def search(self, value: str, limit: int = 5, aim: Preference = ANYWHERE) -> list[Hit]:
        return self.search_many([(value, aim)], limit)[0]

    def search_many(
        self,
        values: Iterable[Question | tuple[str, Preference]],
        limit: int = 5,
        meanings: VectorStore | None = None,
    ) -> list[list[Hit]]:
        """For each value, the best concepts, leaving out those that score below `WEAK`."""
        questions = [Question(*each) for each in values]
        general = self.general or fitted(meaning=meanings is not None)
        results = []
        for question, compared in zip(questions, self.compare(questions, meanings, limit), strict=True):
            hits: Iterable[Hit] = ()
            if compared:
                query, comparison = compared
                odds = general.odds(comparison.signals)
                for vocabulary in self.tuned.keys() & comparison.vocabularies if meanings else ():
                    own = [each == vocabulary for each in comparison.vocabularies]
                    odds = np.where(own, self.tuned[vocabulary].odds(comparison.signals), odds)
                kinship = self._kinship(comparison, question.context)
                odds = odds - self._doubts(query, comparison, question.aim)
                hits = hits_of(query, comparison, odds, kinship, limit)
            results.append(in_order(list(self._coded(question)), hits, question.value)[:limit])
        return results

    def compare(
        self, questions: Sequence[Question], meanings: VectorStore | None, limit: int = 5
    ) -> Iterator[tuple[Query, Comparison] | None]:
        """For each value, the signals of the concepts that are near it, if there are any."""
        texts = [text_of(question.value) for question in questions]
        vectors = [meanings.of_segment(segment) if meanings else None for segment in self.segments]
        for part, values, cosines in self._meanings(texts, meanings):
            # Each stage takes all the values of a part, which keeps its code in the processor's cache.
            queries = [Query(text, self._count) if WORD.search(fold(text)) else None for text in texts[part]]
            shelves = [
                list(self._shelves(question, vectors, [each[at] for each in cosines]))
                for at, question in enumerate(questions[part])
            ]
            shortlists = [
                shortlist(query, own, max(_SHORTLIST, 2 * limit), question.skipped) if query else None
                for query, own, question in zip(queries, shelves, questions[part], strict=True)
            ]
            yield from [
                (query, compare(query, meaning, rows, own, self._parents)) if query and rows else None
                for query, meaning, rows, own in zip(queries, values, shortlists, shelves, strict=True)
            ]

    def _shelves(self, question: Question, vectors: Sequence[Any], cosines: Sequence[Any]) -> Iterator[Shelf]:
        for (vocabulary, segment, stale), own, near in zip(self._parts, vectors, cosines, strict=True):
            if (factor := question.aim.factor(vocabulary)) and segment.entries:
                yield Shelf(vocabulary, segment, stale.union(question.without), factor, own, near)

    def _meanings(
        self, texts: list[str], meanings: VectorStore | None
    ) -> Iterator[tuple[slice, list[Meaning], list[Any]]]:
        """Parts of the texts, their vectors, and their cosines with each segment, until the next."""
        sizes = [len(segment.entries) for segment in self.segments]
        step = max(1, min(_PART, len(texts), _COSINES_AT_ONCE // (1 + sum(sizes))))
        parts = [slice(start, start + step) for start in range(0, len(texts), step)]
        if not meanings:
            for part in parts:
                yield part, [Meaning()] * len(texts[part]), [[None] * step] * len(sizes)
            return
        if len(texts) >= _KEPT_FROM:
            meanings.read_ahead(texts)
        vectors = [meanings.of_segment(segment) for segment in self.segments]
        # Fresh memory for each part would take as long as the products do.
        rooms = [[np.empty((step, size), np.float32) for size in sizes] for _ in range(2)]

        def work(part: slice, values: Any, room: list[Any]) -> tuple[slice, list[Meaning], list[Any]]:
            cosines = [each.cosines(values, out) for each, out in zip(vectors, room, strict=True)]
            return part, [Meaning(vector, meanings.encoder.widths[-1]) for vector in values], cosines

        yield from teamwork.one_ahead(
            partial(work, part, meanings.of_texts(texts[part]).at(slice(None)), room)
            for part, room in zip(parts, cycle(rooms))
        )

    def _count(self, stem: str) -> int:
        return sum(segment.counts[stem] for segment in self.segments)

    def _coded(self, question: Question) -> Iterator[Hit]:
        value, aim = question.value.strip(), question.aim
        for vocabulary, segment, stale in self._parts:
            for entry in segment.coded(value):
                if entry.concept not in stale and entry.concept not in question.without:
                    yield coded_hit(value, entry, vocabulary in aim.vocabularies, aim.factor(vocabulary))

    def _doubts(self, query: Query, comparison: Comparison, aim: Preference) -> Any:
        """What a concept's odds lose for reasons that lie in how its vocabulary is made."""
        signals, doubts = comparison.signals, np.zeros(len(comparison.concepts))
        for vocabulary, segment, _ in self._parts:
            # Among thousands of names, one looks a little like any word: `MWEs` like Mwera.
            if segment.of_names and aim.vocabularies and vocabulary not in aim.vocabularies:
                own = np.array([each == vocabulary for each in comparison.vocabularies])
                doubts[own & (signals["spelling"] < _SAME_NAME)] += _LOOK_ALIKE
            # Where `Old English` stands beside `English`, `Icelandic (Old)` is not simply Icelandic.
            if query.aside and segment.modifiers[query.aside] >= _USUAL_MODIFIER:
                own = np.array([each == vocabulary for each in comparison.vocabularies])
                doubts[own & (signals["words in any text"] < 0.99)] += _UNMODIFIED
        return doubts

    def _kinship(self, comparison: Comparison, context: Collection[int]) -> Any:
        """What a concept's odds gain by being one of the context, or its child, parent or sibling."""
        if not context:
            return 0
        around = {each for concept in context for each in (concept, *self._parents.get(concept, ()))}
        concepts = comparison.concepts.tolist()
        return 0.5 * np.array([not around.isdisjoint((c, *self._parents.get(c, ()))) for c in concepts])


def text_of(value: str) -> str:
    """What is compared with labels. Of an address, only the words at its end say anything."""
    text = value[:_LONGEST_VALUE].replace("\0", " ").strip()
    return words_of(text) if is_address(text) else text
