"""Reading a few rows from each of many sorted files.

DuckDB goes through a file's whole metadata in each query, which takes longer than reading one group of rows.
Here that is done once in each process.
"""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import FileMetaData, ParquetFile, read_metadata

from kgportal.columnar import files
from kgportal.columnar.engine import threads
from kgportal.columnar.files import StoredFile

FILTERED_AT_ONCE = 30_000
"""Rows. After each call to Arrow a thread may wait for the interpreter, and more would outgrow the cache."""


class Between(NamedTuple):
    low: str
    high: str

    def reaches(self, least: np.ndarray, greatest: np.ndarray) -> np.ndarray:
        return (self.low <= greatest) & (least <= self.high)

    def holds(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.and_(pc.greater_equal(column, self.low), pc.less_equal(column, self.high))


class Among:
    def __init__(self, values: Iterable[int] | Iterable[str]) -> None:
        self._array = pa.array(sorted(values))
        self._ascending = self._array.to_numpy(zero_copy_only=False)

    def reaches(self, least: np.ndarray, greatest: np.ndarray) -> np.ndarray:
        return self._ascending.searchsorted(least) < self._ascending.searchsorted(greatest, "right")

    def holds(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """Arrow hashes all the values for each call, so it gets only those that may be there."""
        least, greatest = pc.min_max(column).as_py().values()
        near = slice(self._ascending.searchsorted(least), self._ascending.searchsorted(greatest, "right"))
        return pc.is_in(column, self._array[near])


Wanted = Mapping[str, Between | Among]
"""By column."""


def probe(stored: Sequence[StoredFile], columns: Sequence[str], wanted: Wanted) -> pa.Table | None:
    """The rows that meet every condition, which are on some of these columns.

    The files must be whole. None if no group can have any.
    """
    due = [(file, groups) for file in stored if (groups := _groups(file, wanted))]
    shares = [due[first :: threads()] for first in range(threads())]
    with ThreadPoolExecutor(len(shares)) as pool:
        tables = [*chain.from_iterable(pool.map(partial(_rows, columns, wanted), shares))]
    return _joined(tables).combine_chunks() if tables else None


def _groups(file: StoredFile, wanted: Wanted) -> Sequence[int]:
    is_due = np.ones(_metadata(file).num_row_groups, bool)
    for name, condition in wanted.items():
        groups, least, greatest = _spans(file, name)
        is_due[groups] &= condition.reaches(least, greatest)
    return np.flatnonzero(is_due).tolist()


def _rows(
    columns: Sequence[str], wanted: Wanted, due: list[tuple[StoredFile, Sequence[int]]]
) -> list[pa.Table]:
    found, waiting, size = [], [], 0
    for number, (file, groups) in enumerate(due, 1):
        with pa.OSFile(str(files.path_of(file.name))) as stream:
            reader = ParquetFile(stream, metadata=_metadata(file), pre_buffer=False)
            waiting.append(reader.read_row_groups(groups, columns, use_threads=False))
        if (size := size + len(waiting[-1])) >= FILTERED_AT_ONCE or number == len(due):
            read, waiting, size = _joined(waiting), [], 0
            found.append(
                read.filter(reduce(pc.and_, (each.holds(read[name]) for name, each in wanted.items())))
            )
    return found


def _joined(tables: list[pa.Table]) -> pa.Table:
    """DuckDB calls a column optional in some files only."""
    return pa.concat_tables(tables, promote_options="permissive")


@lru_cache(1000)
def _metadata(file: StoredFile) -> FileMetaData:
    return read_metadata(files.path_of(file.name))


@lru_cache(2000)
def _spans(file: StoredFile, column: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The groups whose least and greatest value the file tells, and those values."""
    metadata = _metadata(file)
    place = [each.path for each in metadata.schema].index(column)
    told = (metadata.row_group(group).column(place).statistics for group in range(metadata.num_row_groups))
    spans = {group: (each.min, each.max) for group, each in enumerate(told) if each and each.has_min_max}
    type = np.int64 if metadata.schema[place].physical_type.startswith("INT") else object
    least, greatest = np.array([*spans.values()], type).reshape(-1, 2).T
    return np.array([*spans], np.int64), least, greatest
