"""Sorting Arrow's columns as integers, which NumPy does in a fifth of Arrow's time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MOST_PIECES = 10
"""Each piece of a text takes a pass. Beyond so many, it is quicker for Arrow to rank the distinct texts."""


def sort_indices(columns: Sequence[pa.Array]) -> np.ndarray:
    """The stable, ascending order of some rows by these columns of texts or ids, without nulls or NULs."""
    positions = np.arange(len(columns[0]))
    order, bits = positions, len(positions).bit_length()
    for column in reversed(columns):
        for digits in _digits(column, 63 - bits):
            keyed = digits[order] << bits
            keyed |= positions
            keyed.sort()
            keyed &= (1 << bits) - 1
            order = order[keyed]
    return order


def _digits(column: pa.Array, bits: int) -> Iterator[np.ndarray]:
    """Columns of numbers of up to so many bits that sort as the values do, the least significant first."""
    if pa.types.is_integer(column.type):
        numbers = column.to_numpy().astype(np.int64)
        if int(numbers.max()) - int(low := numbers.min()) < 1 << bits:
            return iter([numbers - low])
    elif (
        pa.types.is_string(column.type)
        and pc.max(pc.binary_length(column)).as_py() <= bits // 8 * MOST_PIECES
    ):
        return _pieces(column, bits // 8)
    encoded = column.dictionary_encode()
    return iter([pc.rank(encoded.dictionary).to_numpy().astype(np.int64)[encoded.indices.to_numpy()]])


def _pieces(texts: pa.StringArray, size: int) -> Iterator[np.ndarray]:
    """So many bytes of each text at a time, from the last, but for those that all have alike."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32)[texts.offset :][: len(texts) + 1].astype(np.intp)
    starts, lengths = bounds[:-1], np.diff(bounds)
    longest = int(lengths.max())
    padded = np.concatenate([np.frombuffer(data, np.uint8), np.zeros(longest + 8, np.uint8)])
    masks = np.array([(256**kept - 1) << 8 * (size - kept) for kept in range(size + 1)])
    for first in reversed(range(0, longest, size)):
        at_each_byte = np.ndarray(bounds[-1] + 1, ">i8", padded, first, (1,))
        piece = at_each_byte[starts] >> 8 * (8 - size)
        piece &= masks.take(lengths - first, mode="clip")
        if piece.min() < piece.max():
            yield piece
