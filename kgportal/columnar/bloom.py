"""Bloom filters, which spare a look-up the files that lack its keys. Opening one takes a millisecond.

Each process makes a file's filter when it first needs it, since DuckDB's hash may differ between versions.
"""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import TypeVar

from kgportal.columnar import files
from kgportal.columnar.engine import Session, literal
from kgportal.columnar.files import StoredFile

T = TypeVar("T")

FEW_FILES = 4
"""It takes less to look into so many."""
MOST_KEYS = 200
BITS_PER_KEY, PROBES = 10, 5
"""One key in a hundred passes although the file lacks it."""
_LOW = (1 << 32) - 1


def sift(db: Session, stored: Mapping[StoredFile, T], column: str, keys: Collection[str]) -> list[T]:
    """The owners of the files in whose column any of the keys may be. If a file is damaged, all."""
    if len(stored) <= FEW_FILES or not 0 < len(keys) <= MOST_KEYS or not files.are_whole(stored):
        return list(stored.values())
    hashes = db.column(f"SELECT hash(unnest([{', '.join(map(literal, keys))}]))")
    probes = [[(each >> 32) + step * (each & _LOW) for step in range(PROBES)] for each in hashes]
    return [owner for file, owner in stored.items() if _passes(_filter(file, column), probes)]


def _passes(bloom: bytes, probes: list[list[int]]) -> bool:
    return any(all(bloom[(each >> 3) % len(bloom)] >> (each & 7) & 1 for each in own) for own in probes)


@lru_cache(2000)
def _filter(file: StoredFile, column: str) -> bytes:
    import numpy as np

    hashes = Session().arrays(f"SELECT DISTINCT hash({column}) FROM {files.relation([file])}")[0]
    bits = np.zeros(8 * (BITS_PER_KEY * len(hashes) // 8 + 1), bool)
    for step in range(PROBES):
        bits[((hashes >> 32) + step * (hashes & _LOW)) % len(bits)] = True
    return np.packbits(bits, bitorder="little").tobytes()
