"""Making parts of a run's new rows. A thread sorts and compresses one while the caller goes on."""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

import pyarrow as pa
from django.conf import settings
from django.db import transaction

from ingest.models import RowCounter, Run
from ingest.store.parts import StoredPart, new_stem, write_part
from kgportal.columnar.engine import Session

DRAFT_BYTES = 192 << 20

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
    """Takes a part's rows in the order of their ids. `parts` is complete once its `with` block has ended."""

    def __init__(self, run: Run) -> None:
        self.parts: list[StoredPart] = []
        self._run = run
        self._tables: dict[str, list[pa.Table]] = defaultdict(list)
        self._rows = self._bytes = 0
        self._pool = ThreadPoolExecutor(1)
        self._writing: Future[StoredPart] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        with self._pool:
            if not failure:
                self.flush()
                self._wait()

    @property
    def is_full(self) -> bool:
        return self._rows >= settings.KGPORTAL_PART_ROWS or self._bytes >= DRAFT_BYTES

    def add(self, tables: Draft) -> None:
        for name, table in tables.items():
            self._tables[name].append(table)
            self._bytes += table.nbytes
        self._rows += len(tables["rows"])

    def flush(self) -> None:
        """End a part, and do not wait for it to be written."""
        if draft := {name: pa.concat_tables(tables) for name, tables in self._tables.items()}:
            self._tables.clear()
            self._rows = self._bytes = 0
            self._wait()
            self._writing = self._pool.submit(_seal, draft, new_stem(self._run))

    def _wait(self) -> None:
        if self._writing:
            self.parts.append(self._writing.result())
            self._writing = None


def _seal(draft: Draft, stem: str) -> StoredPart:
    db = Session()
    return write_part(db, {name: db.view(table) for name, table in draft.items()}, stem)
