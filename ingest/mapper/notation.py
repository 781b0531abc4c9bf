"""What the values of a column show about those among them that can be read in two ways.

`2.500` is a fraction, unless its column also holds `1.234,50`. `2011-12` is a month, unless its column also
holds `2012-13`.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ingest.mapper.series import Mask, Texts
from mappings.language.numbers import UNCLEAR

Key = tuple[str, ...]
"""The columns that a value is made of."""

_SIGN = "[-+\u2212\u2013]? ?"
_SPACE = "' \u00a0\u2009\u202f\u2019"
_AMBIGUOUS = _SIGN + "[1-9][0-9]{0,2}[.,][0-9]{3}"
_FRACTION = "[0-9]+(?:[eE][-+]?[0-9]+)?"
_DECIMAL = {mark: f"{_SIGN}(?:[0-9][0-9{_SPACE}]*)?[{mark}]{_FRACTION}" for mark in ".,"}
_GROUPED = {
    ".": rf"{_SIGN}[1-9][0-9]{{0,2}}(?:,[0-9]{{2}})*(?:,[0-9]{{3}})+(?:\.{_FRACTION})?",
    ",": rf"{_SIGN}[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+(?:,{_FRACTION})?",
}
"""By the decimal mark, numbers whose thousands the other mark parts."""
_YEAR_AND_TWO_DIGITS = "[0-9]{4}[-/][0-9]{2}"


def is_ambiguous(text: str) -> bool:
    return re.fullmatch(_AMBIGUOUS, text) is not None


def ambiguous(values: Texts) -> Mask:
    """The texts whose one mark may part thousands or decimals."""
    return _fitting(values, _AMBIGUOUS)


def months_or_spans(values: Texts) -> Mask:
    """The texts such as `2011-12` and `1808-10`, whose month could be a year soon after the first."""
    fitting, years, numbers = _years_and_numbers(values)
    fitting[fitting] = (numbers >= 1) & (numbers <= 12) & ((numbers - years - 1) % 100 < 12)
    return fitting


@dataclass
class _Seen:
    marks: set[str] = field(default_factory=set)
    """The decimal marks of the numbers that have one reading."""
    grouped: bool = False
    """Whether one of those parts its thousands by the other mark."""
    ambiguous_comma: bool = False
    zeros: bool = False
    """Whether an ambiguous text ends in three zeros, as `13.000` does."""
    whole: bool = False
    """Whether a number below 1,000 has no decimals. Who writes 13 as `13.000` writes 750 as `750.000`."""
    spans: bool = False


class Notation:
    """What the columns of an input show. It does not depend on the order in which values are noted."""

    def __init__(self) -> None:
        self._seen: dict[Key, _Seen] = defaultdict(_Seen)

    def to_json(self) -> list[Any]:
        return [[key, vars(seen) | {"marks": sorted(seen.marks)}] for key, seen in self._seen.items()]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        notation = cls()
        for key, seen in stored:
            notation._seen[tuple(key)] = _Seen(**seen | {"marks": set(seen["marks"])})
        return notation

    def note_numbers(self, key: Key, values: Texts) -> None:
        seen, unsure = self._seen[key], ambiguous(values)
        seen.ambiguous_comma |= bool(values[unsure].str.contains(",").any())
        seen.zeros |= bool(values[unsure].str.endswith("000").any())
        clear = values[~unsure]
        seen.whole |= bool(_fitting(clear, _SIGN + "[1-9][0-9]{0,2}").any())
        for mark in ".,":
            grouped = bool(_fitting(clear, _GROUPED[mark]).any())
            if grouped or _fitting(clear, _DECIMAL[mark]).any():
                seen.marks.add(mark)
            seen.grouped |= grouped

    def note_dates(self, key: Key, values: Texts) -> None:
        _, years, numbers = _years_and_numbers(values)
        spans = ((numbers > 12) & (numbers > years)) | ((numbers == 0) & (years == 99))
        self._seen[key].spans |= bool(spans.any())

    def has_spans(self, key: Key) -> bool:
        return self._seen[key].spans

    def decimal_mark(self, key: Key, text: str) -> str | None:
        """The mark by which to read an ambiguous text: `.`, `,`, UNCLEAR, or None if nothing is known."""
        seen = self._seen[key]
        if not seen.marks:
            elsewhere = {frozenset(other.marks) for other in self._seen.values()}
            commas = frozenset(",") in elsewhere and frozenset(".") not in elsewhere
            return UNCLEAR if commas or seen.ambiguous_comma or (seen.zeros and seen.whole) else None
        if len(seen.marks) > 1:
            return UNCLEAR
        [mark] = seen.marks
        # One `1,5` among numbers like `1.234` may be a slip, so thousands are read only where they are seen.
        return mark if mark in text or seen.grouped else UNCLEAR


def _fitting(values: Texts, pattern: str) -> Mask:
    return values.str.fullmatch(pattern).to_numpy(dtype=bool, copy=True)


def _years_and_numbers(values: Texts) -> tuple[Mask, np.ndarray, np.ndarray]:
    """The texts that are a year and two digits; for those, the year within its century, and the digits."""
    fitting = _fitting(values, _YEAR_AND_TWO_DIGITS)
    found = values[fitting].str
    return fitting, found.slice(2, 4).to_numpy(dtype=np.int64), found.slice(5).to_numpy(dtype=np.int64)
