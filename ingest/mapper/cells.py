"""A column's texts, each with its exact number if the file stores it as one, as workbooks and JSON can."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ingest.mapper.notation import Key, ambiguous, months_or_spans
from ingest.mapper.series import Mask, Texts, arrow, each, in_slot_order, numbered, slots_of, texts
from ingest.mapper.settings import Settings
from ingest.readers.base import Positions
from mappings.language.conversion import convert
from mappings.language.numbers import PLAIN_NUMBER

_AMONG_SPANS = (
    "' is ambiguous: it may be a month, but its column also holds spans of years. "
    "If it is a month, set read.date_order to ymd."
)


@dataclass(frozen=True)
class Cells:
    values: Texts
    numbers: Texts | None = None
    """Beside each value its typed number, or empty text; None if there is none. No decimal mark applies."""

    @classmethod
    def in_slot_order(cls, parts: Sequence[Self]) -> Self:
        values = in_slot_order([part.values for part in parts])
        if all(part.numbers is None for part in parts):
            return cls(values)
        return cls(values, in_slot_order([part.numbers_or_blanks() for part in parts]))

    def numbers_or_blanks(self) -> Texts:
        return texts([""] * len(self.values), slots_of(self.values)) if self.numbers is None else self.numbers

    def take(self, places: Positions | Mask) -> Self:
        return type(self)(
            self.values.iloc[places], None if self.numbers is None else self.numbers.iloc[places]
        )

    def at(self, slots: Positions) -> Self:
        """The same cells, as those of other slots."""
        numbers = None if self.numbers is None else texts(arrow(self.numbers), slots)
        return type(self)(texts(arrow(self.values), slots), numbers)

    def rewritten(self, values: Texts) -> Self:
        """With a new text for each. One that is still a plain number, as `-{x}` is, stays typed."""
        if self.numbers is None:
            return type(self)(values)
        old, new, numbers = (each.to_numpy(dtype=object) for each in (self.values, values, self.numbers))
        plain = (old == numbers) & values.str.fullmatch(PLAIN_NUMBER.pattern).to_numpy(dtype=bool)
        return type(self)(
            values, texts(np.where(old == new, numbers, np.where(plain, new, "")), slots_of(values))
        )

    def through(self, function: Callable[[Texts], Texts]) -> Self:
        """What a function makes of the texts, which gives any number of results for each, under its index."""
        if self.numbers is None:
            return type(self)(function(self.values))
        made = function(numbered(self.values))
        origins = self.take(slots_of(made))
        return origins.rewritten(texts(arrow(made), slots_of(origins.values)))

    def typed(self) -> Mask:
        return np.zeros(len(self.values), bool) if self.numbers is None else (self.numbers != "").to_numpy()

    def numerals(self, key: Key, settings: Settings) -> tuple[Texts, np.ndarray]:
        """The texts to read as numbers, and for each the decimal mark to read it by, or empty text."""
        typed = self.typed()
        marks = np.where(typed, ".", settings.decimal or "")
        if not settings.decimal and (unsure := ambiguous(self.values) & ~typed).any():
            marks[unsure] = each(self.values[unsure], lambda text: settings.decimal_mark(key, text) or "")
        return self._with_numbers(typed), marks

    def each_number(self, key: Key, settings: Settings, function: Callable[..., Any]) -> np.ndarray:
        """The result for each cell of a function that takes a text and its decimal `mark`."""
        numerals, marks = self.numerals(key, settings)
        results = np.empty(len(marks), dtype=object)
        for mark in np.unique(marks).tolist():
            results[marks == mark] = each(numerals[marks == mark], partial(function, mark=mark or None))
        return results

    def converted(self, kind: str, key: Key, settings: Settings) -> tuple[Texts, Texts]:
        """As `convert`, with regard to typed numbers and to what the column shows of its notation."""
        if kind in ("integer", "number"):
            return _converted_by_marks(*self.numerals(key, settings), kind)
        values = self.values
        if self.numbers is not None:
            # A year, or a 1 for true, may be shown as 2,019 or 1.00.
            values = self._with_numbers(self.numbers.str.fullmatch(r"[0-9]{1,4}(\.0)?").to_numpy(dtype=bool))
        results, reasons = convert(values, kind, date_order=settings.date_order)
        if kind == "date" and (spans := spans_among(values, key, settings)).any():
            return results.mask(spans), reasons.mask(spans, ("'" + values + _AMONG_SPANS).array)  # type: ignore[call-overload]
        return results, reasons

    def _with_numbers(self, mask: Mask) -> Texts:
        if self.numbers is None:
            return self.values
        return self.values.mask(mask, self.numbers.array)  # type: ignore[call-overload]


def spans_among(values: Texts, key: Key, settings: Settings) -> Mask:
    """The texts that would pass for months, did their column not hold spans of years."""
    unsure = months_or_spans(values)
    if unsure.any() and key and settings.date_order != "ymd" and settings.notation().has_spans(key):
        return unsure
    return np.zeros(len(values), dtype=bool)


def _converted_by_marks(numerals: Texts, marks: np.ndarray, kind: str) -> tuple[Texts, Texts]:
    if (marks == marks[0]).all():
        return convert(numerals, kind, decimal=str(marks[0]) or None)
    placed = numbered(numerals)
    parts = [convert(placed[marks == mark], kind, decimal=str(mark) or None) for mark in np.unique(marks)]
    results, reasons = (
        pd.concat(each).sort_index().set_axis(numerals.index) for each in zip(*parts, strict=True)
    )
    return results, reasons
