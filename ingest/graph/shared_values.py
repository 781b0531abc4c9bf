"""Whether a `merge_on` value that several ids share really identifies one thing.

It does not if it is a placeholder. One that unusually many ids share waits for a curator.
"""

from collections import Counter
from collections.abc import Collection
from hashlib import blake2b
from typing import NamedTuple

from ingest.models import SharedValue
from kgportal.formats.placeholders import is_placeholder, may_be_code, without_scheme

State = SharedValue.State

MOST_IDS = 10
"""A value waits for a curator if it has over this many times the ids of its property's median value."""
FEWEST_FOR_MEDIAN = 20
"""Fewer distinct values do not show what is usual, so one id for each is assumed."""
LONGEST_VALUE = 500


class MergeValue(NamedTuple):
    type: str
    """The one whose `merge_on` lists the property."""
    property: str
    value: str
    """As `abridged` gives it."""

    def key(self) -> str:
        return blake2b("\n".join(self).encode(), digest_size=16).hexdigest()


class Shared(NamedTuple):
    value: MergeValue
    ids: list[str]
    """Sorted."""
    state: State

    @property
    def joins(self) -> bool:
        return self.state in SharedValue.JOINING


def abridged(value: str) -> str:
    """A long value, cut and followed by its digest, so that it fits a database index."""
    if len(value) <= LONGEST_VALUE:
        return value
    return f"{value[:LONGEST_VALUE]}…{blake2b(value.encode(), digest_size=16).hexdigest()}"


def without_prefix(value: str, raw: str | None) -> str:
    """What the file had, without a mapping's prefix or an identifier's scheme: `n/a` for `doi:n/a`."""
    return without_scheme(raw if raw and value.casefold().endswith(raw.casefold()) else value)


def is_void(spelling: str) -> bool:
    """In a column of identifiers, these numbers are what a database holds for none."""
    return spelling in ("0", "0.0", "-1", "-9", "-99", "-999", "-9999") or is_placeholder(spelling)


class ValueDistribution:
    """How many ids the values of one property usually have, and whether most of them are codes."""

    def __init__(self) -> None:
        self._sizes: Counter[int] = Counter()
        self._codes = 0

    def add(self, spellings: Collection[str], ids: int) -> None:
        """Count a value. `spellings` are what the files had, without prefixes."""
        code = all(map(may_be_code, spellings))
        # Telling a placeholder takes time, and a value with one id cannot raise the median.
        if (code or ids > 1) and any(map(is_void, spellings)):
            return
        self._sizes[ids] += 1
        self._codes += code

    def add_plain(self, count: int) -> None:
        """Count values that have one id each, and are no codes."""
        self._sizes[1] += count

    def judge(self, spellings: Collection[str], ids: int) -> State:
        """The state of a value on which no curator has decided. Call it after `add` has seen every value."""
        among_codes = self._codes > self._sizes.total() / 2
        if any(is_void(each) and not (among_codes and may_be_code(each)) for each in spellings):
            return State.PLACEHOLDER
        return State.WAITING if ids > MOST_IDS and ids > MOST_IDS * self._median() else State.MERGED

    def _median(self) -> int:
        total = left = self._sizes.total()
        if total >= FEWEST_FOR_MEDIAN:
            for size, count in sorted(self._sizes.items()):
                left -= count
                if left <= total / 2:
                    return size
        return 1
