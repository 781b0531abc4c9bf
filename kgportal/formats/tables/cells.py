"""Typed cells as text."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple, Self

from kgportal.formats.text import storable


class Number(str):
    """The text that a number cell shows, with its true value beside it."""

    __slots__ = ("value",)
    value: str

    @classmethod
    def of(cls, number: float, shown: str | None = None) -> Self:
        value = cell_text(number)
        cell = cls(shown or value)
        cell.value = value
        return cell

    def with_mark(self, decimal: str) -> Self:
        """With this decimal mark, to read like the text cells around it."""
        whole, point, fraction = self.partition(".")
        if not (point and whole.lstrip("-").isdecimal() and "." not in fraction):
            return self
        cell = type(self)(whole + decimal + fraction)
        cell.value = self.value
        return cell


class Merge(NamedTuple):
    """A merged cell: its rows, counted from 1, its first column, counted from 0, and its width."""

    top: int
    bottom: int
    column: int
    width: int


@dataclass(frozen=True)
class Sheet:
    rows: Callable[[], Iterator[tuple[int, list[str]]]]
    """Gives each row's number and cells. Blank rows may be left out, and rows may end early."""
    width: int
    merges: list[Merge] = field(default_factory=list)
    valueless: list[tuple[int, int]] = field(default_factory=list)
    """The row and column of each cell that holds an error, or a formula that was never calculated."""

    @property
    def grouping_rows(self) -> set[int]:
        """Those with a cell that spans columns, as the heading of a group of columns does."""
        return {merge.top for merge in self.merges if merge.width > 1}


def cell_text(value: object, *, digits: int | None = 15) -> str:
    """A typed cell as a person would write it: `2019`, not `2019.0`, and a date without a midnight.

    Spreadsheets show 15 `digits`, which hides the noise in sums such as 0.1 + 0.2.
    """
    match value:
        case str():
            return storable(value).replace("\r\n", "\n")
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer() and abs(value) < 1e18:
            return str(int(value))
        case float():
            return f"{value:.{digits}g}" if digits else repr(value)
        case Decimal():
            return f"{value:f}"
        case datetime() if value.time() == time() and not value.utcoffset():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration_text(value)
    return str(value)


def duration_text(span: timedelta, *, hours: bool = True, seconds: bool = True) -> str:
    """Such as `30:05:00`. The seconds show whenever there are any."""
    minutes, rest = divmod(abs(span), timedelta(minutes=1))
    text = f"{minutes // 60}:{minutes % 60:02}" if hours else str(minutes)
    if seconds or rest:
        text += f":{rest.seconds:02}" + f".{rest.microseconds:06}".rstrip("0").rstrip(".")
    return "-" * (span < timedelta()) + text


def reference(row: int, column: int) -> str:
    """Such as `B7`, for row 7 and column 1."""
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters, column = chr(65 + letter) + letters, column - 1
    return f"{letters}{row}"
