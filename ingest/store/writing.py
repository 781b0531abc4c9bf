"""Making parts of a run's new rows. Threads draft, sort and compress them while the caller goes on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import NamedTuple, Self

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


class _Sealing(NamedTuple):
    """A part that is being counted and written."""

    first: int
    last: int
    counting: Future[None]
    files: dict[str, Future[StoredFile | None]]


class PartWriter:
    """Takes rows in the order of their ids. `parts` is complete after its `with` block."""

    def __init__(self, run: Run, *, eager: bool = False) -> None:
        """An `eager` one ends its first part at half the size, so that its threads have work sooner."""
        self.parts: list[StoredPart] = []
        self._run, self._counts, self._adding_up = run, Counts(), Lock()
        self._rows = self._bytes = 0
        self._most = settings.KGPORTAL_PART_ROWS / (2 if eager else 1)
        # Few and lasting threads, since each keeps the memory that it has freed.
        self._drafter, self._sealers = ThreadPoolExecutor(1), ThreadPoolExecutor(2)
        self._drafting: Future[int] | None = None
        """The drafter's latest step, which gives the bytes that it adds. It alone changes what follows."""
        self._tables: dict[str, list[pa.Table]] = defaultdict(list)
        self._sealing: _Sealing | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        with self._sealers, self._drafter:
            if not failure:
                self.flush()
                self._await_drafter()
                self._await_part(self._sealing)

    @property
    def is_full(self) -> bool:
        return self._rows >= self._most or self._bytes >= DRAFT_BYTES

    def add(self, rows: int, draft: Callable[[], Draft]) -> None:
        self._await_drafter()
        self._drafting = self._drafter.submit(self._keep, draft)
        self._rows += rows

    def flush(self) -> None:
        """End a part, and do not wait for it to be written."""
        if self._rows:
            self._drafting = self._drafter.submit(self._seal, self._drafting)
            self._rows, self._bytes, self._most = 0, 0, settings.KGPORTAL_PART_ROWS

    def take(self, parts: Iterable[StoredPart], counts: Counts) -> None:
        """Parts that another worker has written."""
        self.parts.extend(parts)
        self._count(counts)

    def counts(self) -> Counts:
        """Of the parts that have ended, written or not."""
        self._await_drafter()
        if self._sealing:
            self._sealing.counting.result()
        return self._counts

    def _count(self, counts: Counts) -> None:
        with self._adding_up:
            self._counts.add(counts)

    def _await_drafter(self) -> None:
        self._bytes += self._drafting.result() if self._drafting else 0
        self._drafting = None

    def _keep(self, draft: Callable[[], Draft]) -> int:
        for name, table in (tables := draft()).items():
            self._tables[name].append(table)
        return sum(table.nbytes for table in tables.values())

    def _seal(self, last_draft: Future[int] | None) -> int:
        if last_draft:
            last_draft.result()
        # The pieces are freed now, for the next part to use.
        draft = {name: pa.concat_tables(self._tables.pop(name)).combine_chunks() for name in [*self._tables]}
        first, last = pc.min_max(draft["rows"]["row_id"]).as_py().values()
        counting = self._sealers.submit(lambda: self._count(Counts.of_tables(draft)))
        stem, files = new_stem(self._run), {}
        for name in [*draft, *(["ends"] if "edges" in draft else [])]:
            table = draft["edges" if name == "ends" else name].select(list(COLUMNS[name]))
            files[name] = self._sealers.submit(write_sorted, table, ORDERS[name], f"{stem}.{name}.parquet")
        # The sealers have their next work at hand, but no third part is drafted before the first is written.
        earlier, self._sealing = self._sealing, _Sealing(first, last, counting, files)
        self._await_part(earlier)
        return 0

    def _await_part(self, part: _Sealing | None) -> None:
        if part:
            part.counting.result()
            written = {name: file for name, each in part.files.items() if (file := each.result())}
            self.parts.append(StoredPart(part.first, part.last, written))
            pa.default_memory_pool().release_unused()  # Neither NumPy nor DuckDB can use what Arrow keeps.
