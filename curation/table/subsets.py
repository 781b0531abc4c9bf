"""Sets of records. A record is its position in the stored graph, and a set is an array of booleans."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Numbers = NDArray[np.integer]

SPARSE = 16
"""Picking out one in so many records takes about as long as going through all."""
_PIECE = 1 << 15


def members(records: Mask, positions: Numbers) -> Mask:
    """Whether each position is among the records. NumPy first widens them, which is quicker in pieces."""
    found = np.empty(len(positions), bool)
    for first in range(0, len(positions), _PIECE):
        piece = slice(first, first + _PIECE)
        records.take(positions[piece], out=found[piece], mode="clip")
    return found


def count_bits(packed: Numbers) -> int:
    """Eight bytes at a time, which is several times as fast."""
    whole = len(packed) // 8 * 8
    return int(
        np.bitwise_count(packed[:whole].view(np.uint64)).sum() + np.bitwise_count(packed[whole:]).sum()
    )


class Subset:
    """A set that is counted many times. If it is small, that takes no longer in a large graph."""

    def __init__(self, mask: Mask) -> None:
        self.mask, self.size = mask, int(np.count_nonzero(mask))
        self.is_sparse = SPARSE * self.size < len(mask)

    @cached_property
    def positions(self) -> Numbers:
        return np.flatnonzero(self.mask)

    @cached_property
    def bits(self) -> Numbers:
        return np.packbits(self.mask)

    def count(self, others: Mask) -> int:
        """How many of its records are among the others."""
        if self.is_sparse:
            return int(np.count_nonzero(others[self.positions]))
        return count_bits(np.packbits(others) & self.bits)
