"""Ranking concepts for a value."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgportal.db.bulk import batched
from vocabularies.similarity import reasons
from vocabularies.similarity.entries import WEAK, ConceptText, Hit, TextKind
from vocabularies.similarity.incremental_index import IncrementalIndex
from vocabularies.similarity.query import Query
from vocabularies.similarity.segment import Segment
from vocabularies.similarity.words import WORD, fold

if TYPE_CHECKING:
    from vocabularies.similarity.vectors import VectorStore

_LONGEST_VALUE = 400
_CHUNK = 64
_MEANING = 0.45
# The cosine that texts have by chance.
_UNRELATED = 0.2


class Preference(NamedTuple):
    """The preferred vocabularies, and the factor by which scores outside them are lowered."""

    vocabularies: Collection[Hashable] = ()
    elsewhere: float = 0.6

    def factor(self, vocabulary: Hashable) -> float:
        return self.elsewhere if self.vocabularies and vocabulary not in self.vocabularies else 1


ANYWHERE = Preference()


class _Found(NamedTuple):
    score: float
    entry: ConceptText
    by_meaning: bool = False


class Index:
    """Searches the indexes of several vocabularies. It is cheap to make, and threads may share it."""

    def __init__(self, indexes: Mapping[Any, Sequence[IncrementalIndex]]) -> None:
        self._parts = [
            (vocabulary, segment, stale)
            for vocabulary, parts in indexes.items()
            for index in parts
            for segment, stale in index.segments()
        ]
        self.segments = [segment for _, segment, _ in self._parts]

    def search(self, value: str, limit: int = 5, aim: Preference = ANYWHERE) -> list[Hit]:
        return self.search_many([(value, aim)], limit)[0]

    def search_many(
        self,
        values: Sequence[tuple[str, Preference]],
        limit: int = 5,
        meanings: "VectorStore | None" = None,
    ) -> list[list[Hit]]:
        """For each value, the best concepts, leaving out those that score below `WEAK`.

        `meanings` must have been prepared for this index's segments.
        """
        results = []
        for chunk in batched(values, _CHUNK):
            texts = [value[:_LONGEST_VALUE].replace("\0", " ") for value, _ in chunk]
            closeness = meanings.closeness(texts, self.segments) if meanings else [None] * len(chunk)
            for text, (_, aim), close in zip(texts, chunk, closeness, strict=True):
                worded = WORD.search(fold(text))
                results.append(self._search(Query(text, self._count), close, aim, limit) if worded else [])
        return results

    def _count(self, stem: str) -> int:
        return sum(segment.count(stem) for segment in self.segments)

    def _search(
        self,
        query: Query,
        closeness: Mapping[Segment, NDArray[np.float32]] | None,
        aim: Preference,
        limit: int,
    ) -> list[Hit]:
        everything = []
        for vocabulary, segment, stale in self._parts:
            spelling = segment.scores(query)
            scores = spelling if closeness is None else _blend(spelling, closeness[segment])
            found = [
                _Found(scores[row], segment.entries[row], spelling[row] < min(WEAK, scores[row]))
                for row in islice(_best_rows(segment, scores, stale), limit)
            ]
            for entry in segment.coded(query.value):
                if entry.concept not in stale:
                    found.append(
                        _Found(_code_score(query.value, entry.text, vocabulary in aim.vocabularies), entry)
                    )
            defined = (each for each in segment.definitions.using(query) if each[0].concept not in stale)
            found += [_Found(score, entry) for entry, score in islice(defined, limit)]
            factor = aim.factor(vocabulary)
            everything += [item._replace(score=round(float(item.score) * factor, 3)) for item in found]

        # Between equals, what a curator chose before; then what is spelt exactly so.
        everything.sort(
            key=lambda f: (
                -f.score,
                f.entry.kind is not TextKind.REMEMBERED,
                f.entry.text != query.value,
                f.entry.concept,
            )
        )
        best: dict[int, _Found] = {}
        for item in everything:
            best.setdefault(item.entry.concept, item)
        return [
            Hit(
                entry.concept,
                score,
                reasons.meaning(entry) if by_meaning else reasons.reason(query, entry),
                score,
                score,
            )
            for score, entry, by_meaning in list(best.values())[:limit]
        ]


def _code_score(value: str, code: str, preferred: bool) -> float:
    """Nearly half of all three-letter strings are the code of a language, mostly by chance."""
    if preferred or len(code) > 3:
        return TextKind.CODE.trust
    return 0.55 if value == code else 0.4


def _blend(spelling: NDArray[np.float64], cosine: NDArray[np.float32]) -> NDArray[np.float64]:
    """Raise each spelling score towards 1 by the embedding's similarity. Never lower: models lack jargon."""
    meaning = np.clip((cosine - _UNRELATED) / (1 - _UNRELATED), 0, 1)
    return spelling + (1 - spelling) * _MEANING * meaning


def _best_rows(segment: Segment, scores: NDArray[np.float64], stale: frozenset[int]) -> Iterator[int]:
    """The best row of each concept, best first."""
    rows = np.flatnonzero(scores >= WEAK)
    seen = set(stale)
    for row in rows[np.argsort(-scores[rows], kind="stable")]:
        if segment.concepts[row] not in seen:
            seen.add(segment.concepts[row])
            yield row
