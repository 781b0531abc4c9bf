"""Making parts of a run's new rows. Threads draft, sort and compress them while the caller goes on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc
from django.conf import settings
from django.db import transaction

from ingest.models import RowCounter, Run
from ingest.store.counts import Counts
from ingest.store.parts import COLUMNS, ORDERS, StoredPart, new_stem
from kgportal.columnar.files import StoredFile, write_sorted

DRAFT_BYTES = 160 << 20

Draft = Mapping[str, pa.Table]
"""A part's tables as they were mapped."""


def reserve_row_ids(count: int) -> range:
    """Ascending ids that no other row will get."""
    with transaction.atomic():
        counter, _ = RowCounter.objects.select_for_update().get_or_create(pk=1)
        counter.last += count
        counter.save()
    return range(counter.last - count + 1, counter.last + 1)


class PartWriter:
    """Takes rows in the order of their ids. `parts` is complete after its `with` block."""

    def __init__(self, run: Run) -> None:
        self.parts: list[StoredPart] = []
        self._counts = Counts()
        self._counting: list[Future[Counts]] = []
        self._run = run
        self._tables: dict[str, list[pa.Table]] = defaultdict(list)
        self._rows = self._bytes = 0
        self._pool = ThreadPoolExecutor(2)
        self._drafting: Future[Draft] | None = None
        self._writing: Future[StoredPart] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        with self._pool:
            if not failure:
                self.flush()
                self._wait()
        pa.default_memory_pool().release_unused()  # DuckDB comes next, and cannot use what Arrow keeps.

    @property
    def is_full(self) -> bool:
        return self._rows >= settings.KGPORTAL_PART_ROWS or self._bytes >= DRAFT_BYTES

    def add(self, rows: int, draft: Callable[[], Draft]) -> None:
        self._take_draft()
        self._drafting = self._pool.submit(draft)
        self._rows += rows

    def flush(self) -> None:
        """End a part, and do not wait for it to be written."""
        self._take_draft()
        if draft := {name: pa.concat_tables(tables) for name, tables in self._tables.items()}:
            self._tables.clear()
            self._rows = self._bytes = 0
            self._wait()
            self._writing = self._pool.submit(_seal, draft, new_stem(self._run))
            self._counting.append(self._pool.submit(Counts.of_tables, draft))

    def take(self, parts: Iterable[StoredPart], counts: Counts) -> None:
        """Parts that are written, here or by another worker."""
        self.parts += parts
        self._counts.add(counts)

    def counts(self) -> Counts:
        """Of the parts that have ended, written or not."""
        while self._counting:
            self._counts.add(self._counting.pop().result())
        return self._counts

    def _take_draft(self) -> None:
        for name, table in self._drafting.result().items() if self._drafting else ():
            self._tables[name].append(table)
            self._bytes += table.nbytes
        self._drafting = None

    def _wait(self) -> None:
        if self._writing:
            self.parts.append(self._writing.result())
            self.counts()
            self._writing = None


def _seal(draft: Draft, stem: str) -> StoredPart:
    def write(name: str) -> dict[str, StoredFile]:
        table = draft["edges" if name == "ends" else name].select(list(COLUMNS[name]))
        file = write_sorted(table, ORDERS[name], f"{stem}.{name}.parquet")
        return {name: file} if file else {}

    first, last = pc.min_max(draft["rows"]["row_id"]).as_py().values()
    with ThreadPoolExecutor(2) as pool:
        written = pool.map(write, [*draft, *(["ends"] if "edges" in draft else [])])
        return StoredPart(first, last, {name: file for some in written for name, file in some.items()})
