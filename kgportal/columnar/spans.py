"""The ranges of ids in files, which spare a slice of a large graph those that have nothing for it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

from kgportal.columnar import bloom, files
from kgportal.columnar.engine import Session
from kgportal.columnar.files import StoredFile

T = TypeVar("T")


def reaching(stored: Mapping[StoredFile, T], column: str, low: str, high: str, by: str = "") -> list[T]:
    """The owners of the files whose column may have a text from `low` to `high`, which is empty for no end.

    A file has a range for each value of the column `by`. If one is damaged, it gives all.
    """
    if len(stored) <= bloom.FEW_FILES or not (low or high) or not files.are_whole(stored):
        return list(stored.values())
    return [
        owner
        for file, owner in stored.items()
        if any(low <= last and (first <= high or not high) for first, last in _spans(file, column, by))
    ]


@lru_cache(2000)
def _spans(file: StoredFile, column: str, by: str) -> list[tuple[str, str]]:
    ends = f"SELECT min({column}), max({column}) FROM {files.relation([file])}"
    return Session().all(f"{ends} GROUP BY {by}" if by else ends)
