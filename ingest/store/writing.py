"""Making parts of a run's new rows, while the run reads on.

A *draft* is a part's tables as they were mapped. Sorting and compressing it needs nothing else, so a large
run offers each draft to other workers, through the storage. It claims nothing and waits for nobody: if no
worker has answered by the time that the next draft is full, the run does the work itself.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Self
from uuid import uuid4

import pyarrow as pa
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from ingest.models import RowCounter, Run
from ingest.store.parts import StoredPart, names_in, new_stem, write_part
from kgportal.columnar import files
from kgportal.columnar.engine import Session
from kgportal.jobs.runner import send_task

DRAFT_BYTES = 192 << 20

Draft = Mapping[str, pa.Table]


def reserve_row_ids(count: int) -> range:
    """Ascending ids that no other row will get."""
    with transaction.atomic():
        counter, _ = RowCounter.objects.select_for_update().get_or_create(pk=1)
        counter.last += count
        counter.save()
    return range(counter.last - count + 1, counter.last + 1)


class PartWriter:
    """Takes rows in the order of their ids. `parts` is complete once its `with` block has ended."""

    def __init__(self, run: Run, *, shared: bool = False) -> None:
        self.parts: list[StoredPart] = []
        self._stem, self._shared = partial(new_stem, run), shared
        self._tables: dict[str, list[pa.Table]] = defaultdict(list)
        self._rows = self._bytes = 0
        self._offered = ""
        self._pool = ThreadPoolExecutor(1)
        self._writing: Future[StoredPart] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        with self._pool:
            if not failure:
                self.flush()
                self._wait()

    def add(self, tables: Draft) -> None:
        for name, table in tables.items():
            self._tables[name].append(table)
            self._bytes += table.nbytes
        self._rows += len(tables["rows"])
        if self._rows >= settings.KGPORTAL_PART_ROWS or self._bytes >= DRAFT_BYTES:
            self._hand_over(offer=self._shared)

    def flush(self) -> None:
        """Start on the last part, and do not wait for it."""
        self._hand_over(offer=False)

    def _hand_over(self, *, offer: bool) -> None:
        draft = {name: pa.concat_tables(tables) for name, tables in self._tables.items()}
        self._tables.clear()
        self._rows = self._bytes = 0
        if self._offered:
            self._start(partial(_collect, self._offered))
        self._offered = _offer(draft, self._stem()) if offer else ""
        if draft and not offer:
            self._start(partial(_seal, draft, self._stem()))

    def _start(self, work: Callable[[], StoredPart]) -> None:
        self._wait()
        self._writing = self._pool.submit(work)

    def _wait(self) -> None:
        if self._writing:
            self.parts.append(self._writing.result())
            self._writing = None


def write_offered(stem: str) -> None:
    """What another worker does with an offer. Doing it twice, or too late, is harmless."""
    with suppress(FileNotFoundError, pa.ArrowInvalid):
        part = _seal(_read_draft(stem), f"{stem}-{uuid4().hex[:8]}")
        if default_storage.exists(f"{stem}.draft") and not default_storage.exists(f"{stem}.json"):
            default_storage.save(f"{stem}.json", ContentFile(json.dumps(part).encode()))
        else:
            for name in names_in([part]):
                files.delete(name)


def _seal(draft: Draft, stem: str) -> StoredPart:
    db = Session()
    return write_part(db, {name: db.view(table) for name, table in draft.items()}, stem)


def _offer(draft: Draft, stem: str) -> str:
    file = BytesIO()
    file.write(json.dumps(list(draft)).encode() + b"\n")
    for table in draft.values():
        with pa.ipc.new_stream(file, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as out:
            out.write_table(table)
    default_storage.save(f"{stem}.draft", ContentFile(file.getvalue()))
    send_task("ingest.runs.tasks.write_part", stem)
    return stem


def _read_draft(stem: str) -> Draft:
    with default_storage.open(f"{stem}.draft") as stored:
        file = BytesIO(stored.read())
    return {name: pa.ipc.open_stream(file).read_all() for name in json.loads(file.readline())}


def _collect(stem: str) -> StoredPart:
    try:
        with default_storage.open(f"{stem}.json") as answer:
            part = StoredPart.from_json(json.load(answer))
    except (FileNotFoundError, ValueError):
        part = _seal(_read_draft(stem), stem)
    default_storage.delete(f"{stem}.draft")
    default_storage.delete(f"{stem}.json")
    return part
