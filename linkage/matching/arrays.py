"""Operations on arrays that the steps of matching share."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pandas.util import hash_array
from scipy import sparse

Array = NDArray[Any]
BATCH = 100_000
"""So many texts are Python objects at a time."""


def hashes(texts: pa.Array) -> Array:
    """64 bits for each text, the same in every process."""
    batches = (
        hash_array(texts[start : start + BATCH].to_numpy(zero_copy_only=False), categorize=False)
        for start in range(0, len(texts), BATCH)
    )
    return np.concatenate([np.empty(0, np.uint64), *batches])


def mixed(numbers: Array) -> Array:
    """A hash of each number."""
    return hash_array(numbers.astype(np.uint64, copy=False))


def firsts(ordered: Array) -> Array:
    """Whether each item starts a run of equal ones."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def distinct(numbers: Array) -> Array:
    """As `np.unique`, which hashes, and is far slower on millions of integers."""
    ordered = np.sort(numbers)
    return ordered[firsts(ordered)]


def places(ordered: Array) -> Array:
    """Each item's place in its run of equal ones, from 0."""
    index = np.arange(len(ordered), dtype=np.int32)
    return index - np.maximum.accumulate(index * firsts(ordered))


def ranks(groups: Array, scores: Array) -> Array:
    """Each item's place in its group, highest score first. Scores lie between 0 and 1."""
    order = np.argsort(groups.astype(np.int64) << 20 | ((1 - scores) * 1e6).astype(np.int64), kind="stable")
    rank = np.empty(len(order), np.int32)
    rank[order] = places(groups[order])
    return rank


def find(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted item is in a sorted array, and whether it is there."""
    if not len(ordered):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    at = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return at, ordered[at] == wanted


def spans(starts: Array, counts: Array) -> tuple[Array, Array]:
    """For each item of some ranges: the number of its range, and the item."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(counts) + counts)[owner]


def offsets(ordered: Array, size: int) -> Array:
    """Where each number below `size` starts in a sorted array, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(np.bincount(ordered, minlength=size))])


def slices(costs: Array, budget: float) -> Iterator[slice]:
    """Consecutive parts that each cost about the budget."""
    starts = np.flatnonzero(firsts(np.cumsum(costs) // budget)).tolist()
    return (slice(start, end) for start, end in pairwise([*starts, len(costs)]))


def highest(groups: Array, values: Array, size: int, floor: float = 0) -> Array:
    top = np.full(size, floor, values.dtype)
    np.maximum.at(top, groups, values)
    return top


def highest_other(groups: Array, values: Array, floor: float = 0) -> Array:
    """For each item, the highest value among the others of its group."""
    size = groups.max(initial=0) + 1
    top = highest(groups, values, size, floor)[groups]
    leads = values == top
    alone = leads & (np.bincount(groups[leads], minlength=size) == 1)[groups]
    return np.where(alone, highest(groups[~leads], values[~leads], size, floor)[groups], top)


def matrix(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """The values of one cell are added."""
    cells = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return sparse.csr_array((values.astype(np.float32, copy=False), cells), shape=shape)


def unit_rows(vectors: sparse.csr_array) -> sparse.csr_array:
    """Scales the rows in place."""
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    vectors.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(vectors.indptr))
    return vectors


def dots(vectors: sparse.csr_array, left: Array, right: Array) -> Array:
    """The products of pairs of rows."""
    sizes = np.diff(vectors.indptr)
    products = np.zeros(len(left), np.float32)
    for part in slices(sizes[left] + sizes[right], 4e6):
        products[part] = vectors[left[part]].multiply(vectors[right[part]]).sum(axis=1)
    return products


def pair_keys(one: Array, other: Array) -> Array:
    """One number for each pair of records, whichever comes first."""
    return np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)


def ends(keys: Array) -> tuple[Array, Array]:
    return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


@dataclass
class ByPair:
    """Arrays with a row for each pair, in the order of the pairs' keys."""

    keys: Array

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))

    def __add__(self, other: Self) -> Self:
        """Of a pair that both have, the other's row is kept."""
        kept = self[~find(other.keys, self.keys)[1]]
        both = type(self)(*map(np.concatenate, zip(vars(kept).values(), vars(other).values(), strict=True)))
        return both[np.argsort(both.keys, kind="stable")]
