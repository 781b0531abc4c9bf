"""Bloom filters, which spare a look-up the files that lack its keys. Opening one takes a millisecond.

Each process makes a file's filter when it first needs it, since DuckDB's hash may differ between versions.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from kgportal.columnar import files
from kgportal.columnar.engine import Session, literal
from kgportal.columnar.files import StoredFile

FEW_FILES = 4
"""It takes less to look into so many."""
MOST_KEYS = 200
BITS_PER_KEY, PROBES = 10, 5
"""One key in a hundred passes although the file lacks it."""


def sift(db: Session, stored: Sequence[StoredFile], column: str, keys: Collection[str]) -> set[StoredFile]:
    """Those of the files in whose column any of the keys may be. A damaged one is among them."""
    if len(stored) <= FEW_FILES or not 0 < len(keys) <= MOST_KEYS:
        return set(stored)
    hashes = db.arrays(f"SELECT hash(unnest([{', '.join(map(literal, keys))}]))")[0]
    return {file for file in stored if not files.is_whole(file) or _passes(_filter(file, column), hashes)}


def _probes(hashes: Any, bits: int) -> Any:
    import numpy as np

    return ((hashes >> 32) + np.arange(PROBES, dtype=np.uint64)[:, None] * (hashes & 0xFFFFFFFF)) % bits


def _passes(bloom: Any, hashes: Any) -> bool:
    probes = _probes(hashes, 8 * len(bloom))
    return bool((bloom[probes >> 3] >> (probes & 7) & 1).all(axis=0).any())


@lru_cache(2000)
def _filter(file: StoredFile, column: str) -> Any:
    import numpy as np

    hashes = Session().arrays(f"SELECT DISTINCT hash({column}) FROM {files.relation([file])}")[0]
    bits = np.zeros(8 * (BITS_PER_KEY * len(hashes) // 8 + 1), bool)
    bits[_probes(hashes, len(bits))] = True
    return np.packbits(bits, bitorder="little")
