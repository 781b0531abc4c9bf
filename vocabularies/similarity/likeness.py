"""How alike single words are written."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cdist

_SHORTEST_PART = 4
_NEGATIONS = ("un", "non", "in", "im", "dis", "anti")


def likeness(ours: Sequence[str], shortened: NDArray[np.bool_], theirs: Sequence[str]) -> NDArray[np.float64]:
    """From 0 to 1, for each pair of stems. A `shortened` word (`ling.`) is like all that it begins."""
    start, end, edits = (
        cdist(ours, theirs, scorer=scorer, dtype=np.int32)
        for scorer in (Prefix.similarity, Postfix.similarity, OSA.distance)
    )
    alike = (edits == 0).astype(float)
    # Few pairs have anything in common, and those are quicker to judge one by one.
    near = (edits > 0) & ((start > 2) | (end >= _SHORTEST_PART) | ((edits < 3) & (start > 0)))
    rows, columns = near.nonzero()
    alike[near] = [
        0.85 if shortened[row] and first == len(ours[row]) else _pair(ours[row], theirs[column], first, *rest)
        for row, column, first, *rest in zip(
            *(each.tolist() for each in (rows, columns, start[near], end[near], edits[near])), strict=True
        )
    ]
    return alike


def _pair(ours: str, theirs: str, start: int, end: int, edits: int) -> float:
    shorter, longer = sorted((len(ours), len(theirs)))
    if len(ours) < _SHORTEST_PART or not ours.isalpha():
        return 0
    best = 0.0
    # `lemma` and `lemmatizing`, and inflection in most languages.
    if start == shorter >= _SHORTEST_PART or (start > _SHORTEST_PART and start >= shorter - 2):
        best = 0.3 + 0.6 * start / longer * (start / shorter) - 0.1 * (start == _SHORTEST_PART)
    # A typo seldom hits the first letter, and a short word with one is another word.
    if start and longer > _SHORTEST_PART and edits <= (1 if len(ours) < 8 else 2):
        best = max(best, 1 - 1.9 * edits / longer)
    # The last part of a compound: `mapping` in `geomapping`.
    if end == len(theirs) >= _SHORTEST_PART and len(ours) > end + 1 and ours[:-end] not in _NEGATIONS:
        best = max(best, 0.3 + 0.5 * end / len(ours))
    return best
