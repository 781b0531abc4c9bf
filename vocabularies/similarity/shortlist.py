"""The few dozen concepts that are worth comparing closely with a value, with all their texts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocabularies.similarity.entries import ConceptText
from vocabularies.similarity.query import Query
from vocabularies.similarity.segment import Segment
from vocabularies.similarity.trigrams import trigrams_of
from vocabularies.similarity.vectors import SegmentVectors

_BY_DEFINITION = 4
_GROUP = 64
Skipped = Callable[[ConceptText], bool] | None


class Shelf(NamedTuple):
    """A segment, as one value sees it."""

    vocabulary: Hashable
    segment: Segment
    hidden: frozenset[int]
    """The concepts in it that do not count."""
    factor: float
    """How much its vocabulary counts for this value."""
    vectors: SegmentVectors | None
    cosines: NDArray[np.float32] | None


class Shortlist(NamedTuple):
    """Columns with an element for each row of a segment, and then some for each word of those rows."""

    entries: NDArray[Any]
    concepts: NDArray[np.int64]
    shelves: NDArray[np.intp]
    """The place of the row's shelf among those given."""
    texts: NDArray[Any]
    numbers: NDArray[Any]
    prominent: NDArray[np.bool_]
    whole: NDArray[np.bool_]
    preferred: NDArray[np.bool_]
    trust: NDArray[np.float64]
    inexact: NDArray[np.float64]
    least: NDArray[np.float64]
    """What the row scores at least, for being the value in another form."""
    trigrams: NDArray[np.float64]
    weight: NDArray[np.float64]
    """How much the row's trigrams weigh against the value's."""
    defined: NDArray[np.float64]
    vectors: NDArray[np.float32]
    lengths: NDArray[np.intp]

    stems: NDArray[Any]
    actions: NDArray[np.bool_]
    shares: NDArray[np.float64]


def shortlist(query: Query, shelves: Sequence[Shelf], size: int, skipped: Skipped) -> Shortlist | None:
    """The concepts of the nearest rows by trigrams and by meaning, and those that a look-up finds."""
    grams = trigrams_of(query.text)
    overlaps = [shelf.segment.trigrams.like(grams) for shelf in shelves]
    looked_up = [shelf.segment.looked_up(query) for shelf in shelves]
    defined = [shelf.segment.definitions.shares(query) for shelf in shelves]

    found = [list(rows) for rows in looked_up]
    for at, row in (
        *_best(shelves, [each.cosines for each in overlaps], size),
        *_best(shelves, [shelf.cosines for shelf in shelves], size * 3 // 2),
    ):
        found[at].append(row)
    concepts: dict[Hashable, set[int]] = defaultdict(set)
    for shelf, nearest in zip(shelves, found, strict=True):
        entries = map(shelf.segment.entries.__getitem__, nearest)
        concepts[shelf.vocabulary].update(
            entry.concept for entry in entries if _counts(entry, shelf, skipped)
        )
    for at, place in _best(shelves, defined, _BY_DEFINITION):
        concepts[shelves[at].vocabulary].add(shelves[at].segment.definitions.entries[place].concept)

    pieces = []
    for at, shelf in enumerate(shelves):
        segment, overlap = shelf.segment, overlaps[at]
        if not (wanted := concepts[shelf.vocabulary] - shelf.hidden):
            continue
        listed = {*segment.rows_of(np.fromiter(wanted, np.int64)).tolist(), *found[at]}
        kept = [row for row in sorted(listed) if _counts(segment.entries[row], shelf, skipped)]
        if not kept:
            continue
        rows = np.array(kept)
        words = segment.words_of(rows)
        pieces.append(
            Shortlist(
                np.fromiter(map(segment.entries.__getitem__, kept), object),
                segment.concepts[rows],
                np.full(len(rows), at),
                segment.texts[rows],
                segment.numbers[rows],
                segment.prominent[rows],
                segment.whole[rows],
                segment.preferred[rows],
                segment.trust[rows],
                segment.inexact[rows],
                np.array([looked_up[at].get(row, 0.0) for row in kept]),
                overlap.cosines[rows],
                segment.trigrams.norms[rows] / overlap.norm,
                segment.definitions.pick(defined[at], segment.concepts[rows]),
                shelf.vectors.at(rows) if shelf.vectors else np.zeros((len(rows), 1), np.float32),
                segment.lengths[rows],
                segment.stems[words],
                segment.actions[words],
                segment.shares[words],
            )
        )
    if len(pieces) > 1:
        return Shortlist(*map(np.concatenate, zip(*pieces, strict=True)))
    return pieces[0] if pieces else None


def _counts(entry: ConceptText, shelf: Shelf, skipped: Skipped) -> bool:
    return entry.concept not in shelf.hidden and not (skipped and skipped(entry))


def _best(shelves: Sequence[Shelf], scores: Sequence[Any], size: int) -> Iterator[tuple[int, int]]:
    """The shelf and the place of the highest scores of all shelves."""
    found = []
    for at, (shelf, each) in enumerate(zip(shelves, scores, strict=True)):
        if each is not None and len(each):
            places = _highest(each, size)
            found += [
                (-s, at, p)
                for s, p in zip((each[places] * shelf.factor).tolist(), places.tolist(), strict=True)
            ]
    return ((at, place) for _, at, place in sorted(found)[:size])


def _highest(scores: NDArray[Any], size: int) -> NDArray[np.intp]:
    """The places of the highest scores above zero."""
    # The maxima of groups give a bound that few scores pass, many times quicker than partitioning them all.
    tops = scores
    if len(scores) > 2 * _GROUP * size:
        tops = scores[: len(scores) // _GROUP * _GROUP].reshape(_GROUP, -1).max(axis=0)
    bound = np.partition(tops, -size)[-size] if len(tops) > size else 0
    places = (scores >= max(bound, 1e-6)).nonzero()[0]
    return places[np.argsort(-scores[places], kind="stable")[:size]]
