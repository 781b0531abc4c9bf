"""Operations on `Texts`: a Series whose sorted index gives each text's slot, which may have several."""

import time
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ingest.readers.base import Positions
from kgportal.columnar.arrays import in_one_piece
from kgportal.errors import PortalError

if TYPE_CHECKING:
    Texts = pd.Series[str]
else:
    Texts = pd.Series

Mask = npt.NDArray[np.bool_]

_TEXT = pa.large_string()
SECONDS_PER_COLUMN = 60
"""For one batch. A pattern can stay just within its own limit on each of thousands of values."""


def texts(values: Any = (), slots: Any = ()) -> Texts:
    return pd.Series(pd.array(values, dtype="str"), index=np.asarray(slots, dtype=np.int64), copy=False)


def arrow(values: Texts) -> pa.Array:
    return in_one_piece(pa.array(values.array))


def slots_of(values: Texts) -> Positions:
    return values.index.to_numpy(dtype=np.int64)


def counts(values: Texts, size: int) -> Positions:
    """How many values each of `size` slots has."""
    return np.bincount(slots_of(values), minlength=size)


def cleaned(values: Texts) -> Texts:
    """NFC-normalised and trimmed, without the empty."""
    array = pc.utf8_trim_whitespace(arrow(values))
    foreign = pc.invert(pc.string_is_ascii(array)).fill_null(False)
    if pc.any(foreign).as_py():
        normal = [unicodedata.normalize("NFC", text).strip() for text in array.filter(foreign).to_pylist()]
        array = pc.replace_with_mask(array, foreign, pa.array(normal, array.type))
    present = pc.greater(pc.binary_length(array), 0).fill_null(False).to_numpy(zero_copy_only=False)
    return (
        texts(array, slots_of(values))
        if present.all()
        else texts(array.filter(present), slots_of(values)[present])
    )


def numbered(values: Texts) -> Texts:
    """Indexed by place instead of by slot, so that what is made of each value can be traced to it."""
    return texts(arrow(values), np.arange(len(values)))


def split(values: Texts, separator: str) -> Texts:
    pieces = pc.split_pattern(arrow(values), separator)
    return cleaned(texts(pieces.flatten(), slots_of(values)[pc.list_parent_indices(pieces).to_numpy()]))


def pairs(wanted: Positions, ordered: Positions) -> tuple[Positions, Positions]:
    """An inner join: every pair of places, one in each array, that hold the same slot or code."""
    times = np.bincount(ordered, minlength=wanted.max(initial=0) + 1)
    ends, many = np.cumsum(times)[wanted], times[wanted]
    left = np.repeat(np.arange(len(wanted)), many)
    return left, np.arange(len(left)) + (ends - np.cumsum(many))[left]


def repeats_before(numbers: Positions) -> Positions:
    """For each number, how often it has stood earlier."""
    order, places = np.argsort(numbers, kind="stable"), np.arange(len(numbers))
    ordered, found = numbers[order], np.empty_like(places)
    found[order] = places - np.maximum.accumulate(places * (ordered != np.roll(ordered, 1)))
    return found


def combinations(slots: Positions, columns: Mapping[str, Texts]) -> tuple[Positions, dict[str, Positions]]:
    """Every way to take one value of each column in one of `slots`: its slot, and each value's place."""
    picks: dict[str, Positions] = {}
    for name, values in columns.items():
        kept, picked = pairs(slots, slots_of(values))
        slots = slots[kept]
        picks = {other: pick[kept] for other, pick in picks.items()} | {name: picked}
    return slots, picks


def spread(values: Texts, slots: Positions) -> Texts:
    """For each place in `slots`, the values of the slot that it names."""
    places, picked = pairs(slots, slots_of(values))
    return texts(arrow(values).take(picked), places)


def in_slot_order(columns: Sequence[Texts]) -> Texts:
    """Several columns as one, in which a slot has the values of the first, then of the second."""
    return columns[0] if len(columns) == 1 else pd.concat([texts(), *columns]).sort_index(kind="stable")


def distinct(values: Texts) -> Texts:
    """Without the repeats of a value within its slot."""
    if values.index.is_unique:
        return values
    return values[~pd.DataFrame({"slot": slots_of(values), "text": values.array}).duplicated().to_numpy()]


def joined(values: Texts, separator: str) -> Texts:
    """One text for each slot that has any."""
    slots, starts = np.unique(slots_of(values), return_index=True)
    array = arrow(values)
    lists = pa.LargeListArray.from_arrays(np.append(starts, len(values)), array)
    return texts(pc.binary_join(lists, pa.scalar(separator, array.type)), slots)


def interleaved(constants: Sequence[str], columns: Sequence[Texts], slots: Positions) -> Texts:
    """The constants with a column between each two. Every column has a value for each of the slots."""
    first, *others = (pa.scalar(each, _TEXT) for each in constants)
    pieces = [pa.repeat(first, len(slots))]
    for column, after in zip(columns, others, strict=True):
        pieces += [arrow(column), after]
    return texts(pc.binary_join_element_wise(*pieces, pa.scalar("", _TEXT)), slots)


def per_distinct(values: Texts, function: Callable[[str], Any]) -> tuple[list[Any], Positions]:
    """The function's result for each distinct value, and which of these is each value's."""
    codes, uniques = pd.factorize(values)
    deadline = time.monotonic() + SECONDS_PER_COLUMN
    results = []
    for text in uniques.tolist():
        results.append(function(text))
        if time.monotonic() > deadline:
            raise PortalError(
                f"A pattern or step takes too long on values such as '{text[:80]}'. Simplify it."
            )
    return results, codes


def each(values: Texts, function: Callable[[str], Any]) -> np.ndarray:
    """The function's result for each value."""
    results, codes = per_distinct(values, function)
    return np.fromiter(results, dtype=object, count=len(results))[codes]
