"""What speaks for each concept on a shortlist, as the numbers that the ranker weighs."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq, Postfix, Prefix
from rapidfuzz.process import cdist

from vocabularies.similarity.likeness import likeness
from vocabularies.similarity.query import Query
from vocabularies.similarity.shortlist import Shelf, Shortlist

Column = NDArray[Any]
Parents = Mapping[int, Sequence[int]]

# `forms` is further from `forming` than `formed` is.
_OTHER_FORM = 0.9
_OTHER_NUMBER = 0.6


class Meaning(NamedTuple):
    """A value's vector, and how many of its numbers are the last model's."""

    vector: NDArray[np.float32] = np.zeros(1, np.float32)
    last: int = 1


class Comparison(NamedTuple):
    """Each column has an element for each concept."""

    concepts: Column
    signals: dict[str, Column]
    vocabularies: list[Hashable]
    factors: Column
    least: Column
    prominent: Column
    spelt_like: Column
    """The concept's text that is written most like the value."""
    means_like: Column


def compare(
    query: Query, meaning: Meaning, rows: Shortlist, shelves: Sequence[Shelf], parents: Parents
) -> Comparison:
    covered, of_rows = _of_rows(query, rows)
    vector, last = meaning
    cosines = rows.vectors @ vector
    by_last = rows.vectors[:, -last:] @ vector[-last:] / max(float(vector[-last:] @ vector[-last:]), 1e-9)
    of_rows |= {"meaning": cosines, "first model": 2 * cosines - by_last, "last model": by_last}
    nearness = (cosines + 0.5 * rows.trigrams + 0.3 * of_rows["spelling"]) * (0.8 + 0.2 * rows.whole)
    nearness *= np.where(of_rows["other number"], _OTHER_NUMBER, 1)
    # By concept, and its nearest row first.
    order = np.lexsort((-nearness, rows.concepts))
    concepts, starts, sizes = np.unique(rows.concepts[order], return_index=True, return_counts=True)
    nearest = order[starts]

    def most(column: Column) -> Column:
        return np.maximum.reduceat(column[order], starts)

    def mean(column: Column) -> Column:
        return np.add.reduceat(column[order], starts) / sizes

    table = np.array(list(of_rows.values()), float).T
    signals = dict(zip(of_rows, most(table).T, strict=True))
    signals |= {f"nearest: {name}": column for name, column in zip(of_rows, table[nearest].T, strict=True)}
    signals["other number"] = signals["other number"] * (1 - signals["same number"])
    places = [shelves[at] for at in rows.shelves[nearest].tolist()]
    factors = np.array([shelf.factor for shelf in places])

    # The cosines between the sums of each concept's vectors.
    pooled = (concepts[:, None] == rows.concepts).astype(np.float32) @ rows.vectors
    between = pooled @ pooled.T
    norms = np.sqrt(between.diagonal()).clip(1e-9)
    between /= norms[:, None] * norms
    near = nearness[nearest]
    votes = np.exp(6 * (near * factors))
    votes /= votes.sum()
    np.fill_diagonal(between, 0)

    signals |= {
        "texts": np.log(sizes),
        "mean meaning": mean(cosines),
        "mean trigrams": mean(rows.trigrams),
        "pooled meaning": mean(cosines) * sizes / norms,
        "label's meaning": most(cosines * rows.preferred),
        "label's trigrams": most(rows.trigrams * rows.preferred),
        "words in any text": most(covered.T) @ query.readings[0].shares,
        "definition": np.sqrt(most(rows.defined)),
        "like the favourites": between @ votes / (1.001 - votes),
        # A hub is close to everything, so its being close to the value says less.
        "hub": between.sum(axis=1) / max(len(concepts) - 1, 1),
        **_relatives(concepts, near, parents),
    }
    for name, figure in {
        "best meaning": (signals["meaning"] * factors).max(),
        "best trigrams": (signals["trigrams"] * factors).max(),
        "best spelling": (signals["spelling"] * factors).max(),
        "value's words": np.log(len(query.stems)),
        "value's letters": np.log(len(query.text)),
        "abbreviation": bool(query.abbreviation),
    }.items():
        signals[name] = np.full(len(concepts), figure, float)
    by_spelling = np.lexsort((-of_rows["spelling"], rows.concepts))[starts]
    least = most(rows.least * rows.trust)
    vocabularies = [shelf.vocabulary for shelf in places]
    texts = rows.entries[by_spelling], rows.entries[nearest]
    return Comparison(concepts, signals, vocabularies, factors, least, most(rows.prominent), *texts)


def _of_rows(query: Query, rows: Shortlist) -> tuple[Column, dict[str, Column]]:
    """How well each row has each word of the value, and the rows' signals."""
    firsts = rows.lengths.cumsum() - rows.lengths
    pairs = likeness(query.stems, query.shortened, rows.stems.tolist())
    pairs[query.actions[:, None] != rows.actions] *= _OTHER_FORM
    covered = np.maximum.reduceat(pairs, firsts, axis=1)
    readings = [
        (
            each.trust,
            each.shares @ covered[each.words],
            np.add.reduceat(pairs[each.words].max(axis=0) * rows.shares, firsts),
        )
        for each in query.readings
    ]
    # A value that adds words to a label usually names a case of it; one that lacks some may not.
    wording = np.max([trust * of_row**0.75 * of_value**0.45 for trust, of_value, of_row in readings], axis=0)

    same, other = np.zeros((2, len(firsts)), bool)
    if query.numbers:
        for row in rows.numbers.nonzero()[0]:
            same[row] = query.numbers <= rows.numbers[row] or rows.numbers[row] <= query.numbers
            other[row] = not same[row]
    spelling = np.maximum(0.15 * rows.trigrams + 0.78 * wording, 0.85 * rows.trigrams**2) * rows.inexact
    spelling = np.maximum(spelling * np.where(other, _OTHER_NUMBER, 1), rows.least) * rows.trust

    texts = rows.texts.tolist()
    letters = np.fromiter(map(len, texts), float)
    start, end, common = (
        cdist([query.text], texts, scorer=scorer.similarity, dtype=np.int32)[0]
        for scorer in (Prefix, Postfix, LCSseq)
    )
    return covered, {
        "spelling": spelling,
        "trigrams": rows.trigrams,
        "trigrams of the value": (rows.trigrams * rows.weight).clip(max=1),
        "trigrams of the text": (rows.trigrams / rows.weight).clip(max=1) * rows.whole,
        "words of the value": readings[0][1],
        "words of the text": readings[0][2] * rows.whole,
        "first word": pairs[0, firsts],
        "last word": pairs[-1, firsts + rows.lengths - 1],
        # The parts of a compound, in languages that write it as one word.
        "same start": np.where(start > 2, start, 0) / len(query.text),
        "same end": np.where(end > 3, end, 0) / len(query.text),
        "ends the value": (end == letters) & (end > 3),
        "letters of the value": common / len(query.text),
        "letters of the text": common / letters,
        "another form": rows.least,
        "same number": same,
        "other number": other,
        "words": np.log(rows.lengths),
        "label": rows.preferred,
        "item": ~rows.whole,
    }


def _relatives(concepts: Column, nearness: Column, parents: Parents) -> dict[str, Column]:
    """How near the value is to each concept's nearest parent, child and sibling on the shortlist."""
    places = dict(zip(concepts.tolist(), range(len(concepts)), strict=True))
    links = [
        (at, places.setdefault(parent, len(places)))
        for at, concept in enumerate(concepts.tolist())
        for parent in parents.get(concept, ())
    ]
    # The first columns are the shortlist's concepts, and the rest their other parents.
    under = np.zeros((len(concepts), len(places)), np.float32)
    if links:
        under[tuple(zip(*links, strict=True))] = 1
    siblings = under @ under.T > 0
    np.fill_diagonal(siblings, False)
    above, near = under[:, : len(concepts)], nearness.clip(0)
    return {
        "parent": (above * near).max(axis=1),
        "child": (above.T * near).max(axis=1),
        "sibling": (siblings * near).max(axis=1),
        "children": np.log1p(above.sum(axis=0)),
    }
