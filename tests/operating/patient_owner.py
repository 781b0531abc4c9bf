"""Imported by workers. Batches are tiny, and a run's owner takes the first and then waits for a helper."""

import time

from ingest.readers import delimited, files, tables
from ingest.runs import chunks
from kgportal.jobs.heartbeats import this_worker

_take = chunks.take


def take(attempt, number, records):
    owner = attempt.run.worker == this_worker()
    if not owner and number == 0:
        return None
    deadline = time.monotonic() + 90
    while owner and number == 1 and attempt.run.chunks.count() < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    return _take(attempt, number, records)


chunks.take = take
delimited.BLOCK_CHARACTERS = 500
files.BATCH_SIZE = tables.BATCH_SIZE = 10
