"""The arrays that a process keeps between requests."""

import threading
from collections.abc import Callable, Hashable
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from ingest.graph.stored import StoredGraph
from kgportal.columnar.files import StoredFile

T = TypeVar("T")

MOST_BYTES = 300 << 20
BYTES_PER_RECORD = 120
"""A large graph may have this much instead, or each page would read again what the last one had."""


class _Entry(NamedTuple):
    value: Any
    basis: Hashable
    version: str
    step: int
    files: list[StoredFile]
    """Of the records that it was read from."""


_entries: dict[Hashable, _Entry] = {}
"""By name. The one used longest ago comes first."""
_changing = threading.Lock()


class Cache:
    """For one state of the graph."""

    def __init__(self, graph: StoredGraph) -> None:
        self._version, self._step = graph.version, graph.state.step
        self._files = [each.files["records"] for each in graph.segments if "records" in each.files]
        self._records = sum(each.rows for each in self._files)
        self._used: dict[Hashable, Any] = {}
        """These last as long as it does, however large they are."""

    def get(
        self,
        name: Hashable,
        read: Callable[[], T],
        basis: Hashable = None,
        extend: Callable[[T, int], T | None] | None = None,
    ) -> T:
        """`basis` is what the array depends on beside the records.

        `extend` takes the array of an earlier state, and the number of first positions that hold the same
        records in both. It gives this state's, or None to have that read whole.
        """
        if (name, basis) in self._used:
            return self._used[name, basis]
        old, value = _entries.get(name), None
        if old and old.basis == basis:
            if old.version == self._version:
                value = old.value
            elif extend and (shared := self._shared(old)) > self._records / 2:
                value = extend(old.value, shared)
        if value is None:
            value = read()
        with _changing:
            _entries.pop(name, None)
            _entries[name] = _Entry(value, basis, self._version, self._step, self._files)
            most = max(MOST_BYTES, BYTES_PER_RECORD * self._records)
            while not (old and value is old.value) and len(_entries) > 1 and _size() > most:
                del _entries[next(iter(_entries))]
        return self._used.setdefault((name, basis), value)

    def _shared(self, old: _Entry) -> int:
        if old.step > self._step:  # It lacks records that still stand here.
            return 0
        pairs = takewhile(lambda pair: pair[0] == pair[1], zip(old.files, self._files, strict=False))
        return sum(file.rows for file, _ in pairs)


def _size() -> int:
    return sum(getattr(each.value, "nbytes", 0) for each in _entries.values())
