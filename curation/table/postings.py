"""Inverted lists: for each value of a facet, the records that have it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from curation.table.subsets import Mask, Numbers, Subset, count_bits, members

if TYPE_CHECKING:
    import pyarrow as pa

FEW = 1000
"""Up to so many values' lists are read one by one, rather than all lists at once."""
MOST_BITMAPS = 16
"""With so few values, a bit for each of them and each record takes less room than the lists."""


class Lists(NamedTuple):
    """An ascending list of numbers for each of some owners."""

    items: Numbers
    """All the lists, end to end."""
    starts: Numbers
    """Where each owner's list starts, and the last one ends."""

    @classmethod
    def of(cls, owners: Numbers, items: Numbers, count: int) -> Self:
        """From pairs, for so many owners."""
        pairs = owners.astype(np.int64)
        pairs <<= 32
        pairs |= items
        pairs.sort()
        starts = np.zeros(count + 1, np.int32)
        np.cumsum(np.bincount(owners, minlength=count), out=starts[1:])
        pairs &= (1 << 32) - 1
        return cls(pairs.astype(items.dtype), starts)

    def with_tail(self, cut: int, tail: "Lists") -> "Lists":
        """In place of the lists from `cut` on."""
        end = self.starts[cut]
        return Lists(np.append(self.items[:end], tail.items), np.append(self.starts[:cut], end + tail.starts))

    def at(self, owners: Numbers) -> tuple[Numbers, Numbers]:
        """The items of these owners, and how many each has."""
        firsts = self.starts[owners]
        sizes = self.starts[1:][owners] - firsts
        shifts = np.repeat(firsts - np.cumsum(sizes) + sizes, sizes)
        return self.items[shifts + np.arange(len(shifts))], sizes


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
    codes: Lists
    """The other way round: those of each record."""
    upper: Numbers
    lower: Numbers
    direct: Mask
    """Each pair of a code and one that is below it, and whether it is right below."""

    @property
    def nbytes(self) -> int:
        arrays = (self.values, self.records, self.starts, *self.codes, self.lower, self.upper)
        return sum(each.nbytes for each in arrays)

    @property
    def size(self) -> int:
        """How many records there are."""
        return len(self.codes.starts) - 1

    @cached_property
    def filled(self) -> Mask:
        """The records with any value."""
        return self.codes.starts[:-1] < self.codes.starts[1:]

    @cached_property
    def tops(self) -> Numbers:
        """The codes with nothing above them. One in a circle is below itself, and counts too."""
        under = np.setdiff1d(self.lower, self.lower[self.lower == self.upper])
        return np.setdiff1d(np.arange(len(self.values)), under, assume_unique=True)

    @cached_property
    def _bitmaps(self) -> Numbers:
        return np.stack([np.packbits(self.holders(np.array([code]))) for code in range(len(self.values))])

    def extended(self, cut: int, records: Numbers, codes: Numbers, size: int) -> Self:
        """With these pairs in place of those of the records from `cut` on."""
        gone, order = np.flatnonzero(self.records >= cut), np.argsort(codes, kind="stable")
        starts = self.starts - np.searchsorted(gone, self.starts)
        lists = np.insert(np.delete(self.records, gone), starts[codes[order] + 1], records[order])
        starts[1:] += np.cumsum(np.bincount(codes, minlength=len(self.values)))
        tail = Lists.of(records - cut, codes.astype(self.codes.items.dtype), size - cut)
        return replace(self, records=lists, starts=starts, codes=self.codes.with_tail(cut, tail))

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

    def counts(self, records: Subset) -> Numbers:
        """How many of these records have each code."""
        if records.is_sparse:
            return np.bincount(self.codes.at(records.positions)[0], minlength=len(self.values))
        # A word that all of one type have leaves out few records with this facet.
        if (others := Subset(self.filled > records.mask)).is_sparse:
            return np.diff(self.starts) - self.counts(others)
        if 0 < len(self.values) <= MOST_BITMAPS:
            return np.array([count_bits(each & records.bits) for each in self._bitmaps])
        return np.diff(np.searchsorted(np.flatnonzero(members(records.mask, self.records)), self.starts))

    def held_by(self, positions: Numbers) -> Iterable[tuple[int, int]]:
        """Each of these records with each of its codes, in their order."""
        codes, sizes = self.codes.at(positions)
        return zip(np.repeat(positions, sizes).tolist(), codes.tolist(), strict=True)

    def ranks(self, *, descending: bool) -> Numbers:
        """What each record sorts by: its first value in that direction. Those without one come last."""
        count = len(self.values)
        codes = np.repeat(np.arange(count, dtype=np.min_scalar_type(count)), np.diff(self.starts))
        ranks = np.full(self.size, count, codes.dtype)
        np.minimum.at(ranks, self.records, max(count - 1, 0) - codes if descending else codes)
        return ranks


class ValueCounts:
    """How many of some records have each value, or one below it."""

    def __init__(self, postings: Postings, records: Subset) -> None:
        self._postings, self._records = postings, records
        self.own = postings.counts(records)
        self._most = self.own.copy()
        """Too high where a record has several values below one."""
        np.add.at(self._most, postings.upper, self.own[postings.lower])

    def count(self, code: int) -> int:
        if self._most[code] == self.own[code]:
            return int(self.own[code])
        below = self._postings.below(np.array([code]))
        if not self._records.is_sparse:
            return self._records.count(self._postings.holders(below))
        codes, sizes = self._postings.codes.at(self._records.positions)
        return len(np.unique(np.repeat(np.arange(len(sizes)), sizes)[np.isin(codes, below)]))

    def in_use(self, codes: Numbers) -> Numbers:
        return codes[self._most[codes] > 0]

    def commonest(self, codes: Numbers, limit: int) -> list[tuple[int, int]]:
        """Codes with their counts. Only those that could be among the first are counted exactly."""
        found: list[tuple[int, int]] = []
        for code in map(int, _greatest_first(codes, self._most[codes])):
            if len(found) == limit and (found[-1][1], -found[-1][0]) > (self._most[code], -code):
                break
            found = sorted([*found, (code, self.count(code))], key=lambda each: (-each[1], each[0]))[:limit]
        return found


def _greatest_first(codes: Numbers, counts: Numbers) -> Iterator[np.integer]:
    """Few are asked for, so the rest are not sorted until they are."""
    is_high = counts >= (np.partition(counts, -FEW)[-FEW] if len(counts) > FEW else 0)
    for part in (is_high, ~is_high):
        yield from codes[part][np.argsort(-counts[part], kind="stable")]
