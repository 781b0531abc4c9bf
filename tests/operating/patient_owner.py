"""Imported by workers. Batches are tiny, and a run waits for another worker to answer each of its offers."""

import time

from django.core.files.storage import default_storage

from ingest.readers import delimited, files, tables
from ingest.store import writing

_collect = writing._collect


def collect(stem):
    deadline = time.monotonic() + 90
    while not default_storage.exists(f"{stem}.json"):
        assert time.monotonic() < deadline, "No other worker wrote the part."
        time.sleep(1)
        # This busy worker may have prefetched its own offer.
        if not default_storage.exists(f"{stem}.json"):
            writing.send_task("ingest.runs.tasks.write_part", stem)
    return _collect(stem)


writing._collect = collect
delimited.BLOCK_CHARACTERS = 500
files.BATCH_SIZE = tables.BATCH_SIZE = 10
