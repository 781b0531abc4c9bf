"""Sorting more rows than memory should hold."""

import heapq
import pickle
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from kgportal.db.bulk import batched

Row = TypeVar("Row", bound=tuple[Any, ...])

ROWS_IN_MEMORY = 200_000


def sorted_on_disk(rows: Iterable[Row]) -> Iterator[Row]:
    with ExitStack() as files:
        runs: list[Iterator[Row]] = []
        for batch in batched(rows, ROWS_IN_MEMORY):
            batch.sort()
            if len(batch) < ROWS_IN_MEMORY:
                runs.append(iter(batch))
                break
            file = files.enter_context(TemporaryFile())
            for chunk in batched(batch, 2000):
                pickle.dump(chunk, file)
            runs.append(_read(file))
        yield from heapq.merge(*runs)


def _read(file: IO[bytes]) -> Iterator[Any]:
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield from pickle.load(file)
