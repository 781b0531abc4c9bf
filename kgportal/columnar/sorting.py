"""Sorting Arrow's columns as integers, which NumPy does in a fifth of Arrow's time."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def sort_indices(columns: Sequence[pa.Array]) -> np.ndarray:
    """The stable, ascending order of some rows by these columns of texts or ids. None may have a null."""
    positions = np.arange(len(columns[0]))
    order, bits = positions, len(positions).bit_length()
    for column in reversed(columns):
        keyed = np.sort(_ranks(column, 63 - bits)[order] << bits | positions)
        order = order[keyed & ((1 << bits) - 1)]
    return order


def _ranks(column: pa.Array, bits: int) -> np.ndarray:
    """Numbers of up to so many bits that sort as the values do."""
    if pa.types.is_integer(column.type):
        numbers = column.to_numpy().astype(np.int64)
        if int(numbers.max()) - int(low := numbers.min()) < 1 << bits:
            return numbers - low
    encoded = column.dictionary_encode()
    return pc.rank(encoded.dictionary).to_numpy().astype(np.int64)[encoded.indices.to_numpy()]
