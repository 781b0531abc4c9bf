"""The ids of the terms that a worker has met in one field."""

from collections import defaultdict
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.readers.base import Positions
from mappings.models import Field

FEW = 30_000
"""A dictionary of so many stays in the processor's cache. One of a million is three times as slow."""


class TermIds:
    """By text. The latest are in a dictionary, and the others in arrays that are searched by hash."""

    def __init__(self) -> None:
        self._latest: dict[str, int] = {}
        self._texts, self._ids = pa.array([], pa.large_string()), np.zeros(0, np.int64)
        self._hashes, self._places = np.zeros(0, np.int64), np.zeros(0, np.int64)
        """The hashes ascend. Each has the place of its text and its id."""

    def of(self, distinct: pa.Array) -> Positions:
        """0 for a text that it lacks."""
        texts, ids = distinct.to_numpy(zero_copy_only=False), np.zeros(len(distinct), np.int64)
        if len(self._ids):
            order = np.argsort(hashes := _hashes(texts.tolist()))
            places = np.empty_like(order)
            places[order] = self._places.take(np.searchsorted(self._hashes, hashes[order]), mode="clip")
            ids = self._ids[places] * pc.equal(self._texts.take(places), distinct).to_numpy(False)
        others = texts[ids == 0].tolist()
        ids[ids == 0] = np.fromiter(map(self._latest.get, others, repeat(0)), np.int64, len(others))
        return ids

    def add(self, ids: dict[str, int]) -> None:
        """Of texts that it lacks."""
        self._latest |= ids
        if len(self._latest) > max(FEW, len(self._ids) // 16):
            self._move_to_arrays()

    def _move_to_arrays(self) -> None:
        """Of two texts with one hash, the later stays in the dictionary."""
        texts, ids, known = list(self._latest), list(self._latest.values()), len(self._ids)
        hashes = np.append(self._hashes, _hashes(texts))
        places = np.append(self._places, np.arange(known, known + len(texts)))
        self._hashes, firsts = np.unique(hashes, return_index=True)
        self._places, left = places[firsts], np.delete(places, firsts) - known
        self._texts = pa.concat_arrays([self._texts, pa.array(texts, self._texts.type)])
        self._ids = np.append(self._ids, ids)
        self._latest = {texts[each]: ids[each] for each in left.tolist()}


KnownTerms = defaultdict[Field, TermIds]


def _hashes(texts: list[str]) -> Positions:
    return np.fromiter(map(hash, texts), np.int64, len(texts))
