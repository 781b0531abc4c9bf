"""Inverted lists: for each value of a facet, the records that have it.

A record is its position in the stored graph, and a set of records is an array of booleans.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

Mask = NDArray[np.bool_]
Numbers = NDArray[np.integer]

FEW = 1000
"""Up to so many values' lists are read one by one, rather than all lists at once."""
_PIECE = 1 << 15


def members(records: Mask, positions: Numbers) -> Mask:
    """Whether each position is among the records. NumPy first widens them, which is quicker in pieces."""
    found = np.empty(len(positions), bool)
    for first in range(0, len(positions), _PIECE):
        piece = slice(first, first + _PIECE)
        records.take(positions[piece], out=found[piece], mode="clip")
    return found


@dataclass(frozen=True)
class Postings:
    values: "pa.Table"
    """`code` and `value`, in the order of sorting. A concept's value is its id, and it has a `label`.

    A number has a `size`. Some values may be in no record's list.
    """
    records: Numbers
    """All the lists, end to end."""
    starts: Numbers
    """Where each code's list starts, and the last one ends."""
    size: int
    """How many records there are."""
    upper: Numbers
    lower: Numbers
    direct: Mask
    """Each pair of a code and one that is below it, and whether it is right below."""

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.records.nbytes + self.starts.nbytes + 2 * self.lower.nbytes

    @cached_property
    def tops(self) -> Numbers:
        """The codes with nothing above them. One in a circle is below itself, and counts too."""
        under = np.setdiff1d(self.lower, self.lower[self.lower == self.upper])
        return np.setdiff1d(np.arange(len(self.values)), under, assume_unique=True)

    def extended(self, cut: int, records: Numbers, codes: Numbers, size: int) -> Self:
        """With these pairs in place of those of the records from `cut` on."""
        gone, order = np.flatnonzero(self.records >= cut), np.argsort(codes, kind="stable")
        starts = self.starts - np.searchsorted(gone, self.starts)
        lists = np.insert(np.delete(self.records, gone), starts[codes[order] + 1], records[order])
        starts[1:] += np.cumsum(np.bincount(codes, minlength=len(self.values)))
        return replace(self, records=lists, starts=starts, size=size)

    def value(self, code: int) -> str | int:
        return self.values["value"][code].as_py()

    def below(self, codes: Numbers) -> Numbers:
        """These codes and all below them."""
        return np.union1d(codes, self.lower[np.isin(self.upper, codes)]) if len(self.lower) else codes

    def children(self, code: int) -> Numbers:
        return self.lower[(self.upper == code) & self.direct & (self.lower != code)]

    def holders(self, codes: Numbers) -> Mask:
        found = np.zeros(self.size, bool)
        if len(codes) <= FEW:
            for code in codes:
                found[self.records[self.starts[code] : self.starts[code + 1]]] = True
        else:
            wanted = np.zeros(len(self.values), bool)
            wanted[codes] = True
            found[self.records[np.repeat(wanted, np.diff(self.starts))]] = True
        return found

    def places_of(self, records: Mask) -> Numbers:
        """Where these records stand in the lists."""
        return np.flatnonzero(members(records, self.records))

    def held_by(self, records: Mask, among: Numbers) -> Iterable[tuple[int, int]]:
        """Each of these records with each of its codes, by code. `among` has their places, and others'."""
        few = 4 * len(among) < len(self.records)
        places = among[members(records, self.records[among])] if few else self.places_of(records)
        codes = np.searchsorted(self.starts, places, "right") - 1
        return zip(self.records[places].tolist(), codes.tolist(), strict=True)

    def ranks(self, *, descending: bool) -> Numbers:
        """What each record sorts by: its first value in that direction. Those without one come last."""
        count = len(self.values)
        codes = np.repeat(np.arange(count, dtype=np.min_scalar_type(count)), np.diff(self.starts))
        ranks = np.full(self.size, count, codes.dtype)
        np.minimum.at(ranks, self.records, max(count - 1, 0) - codes if descending else codes)
        return ranks


class Tally:
    """How many of some records have each value, or one below it."""

    def __init__(self, postings: Postings, records: Mask, places: Numbers) -> None:
        self._postings, self._records = postings, records
        self.own = np.diff(np.searchsorted(places, postings.starts))
        below = np.bincount(postings.upper, self.own[postings.lower], len(self.own))
        self._most = self.own + below.astype(int)
        """Too high where a record has several values below one."""

    def count(self, code: int) -> int:
        if self._most[code] == self.own[code]:
            return int(self.own[code])
        holders = self._postings.holders(self._postings.below(np.array([code])))
        return int(np.count_nonzero(holders & self._records))

    def in_use(self, codes: Numbers) -> Numbers:
        return codes[self._most[codes] > 0]

    def commonest(self, codes: Numbers, limit: int) -> list[tuple[int, int]]:
        """Codes with their counts. Only those that could be among the first are counted exactly."""
        found: list[tuple[int, int]] = []
        for code in map(int, codes[np.argsort(-self._most[codes], kind="stable")]):
            if len(found) == limit and (found[-1][1], -found[-1][0]) > (self._most[code], -code):
                break
            found = sorted([*found, (code, self.count(code))], key=lambda each: (-each[1], each[0]))[:limit]
        return found
