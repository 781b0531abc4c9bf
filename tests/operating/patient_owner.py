"""Imported by workers. The owner of a shared run takes the first batch, and leaves the second to a helper."""

import time

from ingest.runs import sharing
from ingest.runs.attempts import this_worker

_take = sharing.take


def take(attempt, number, records):
    owner = attempt.run.worker == this_worker()
    if not owner and number == 0:
        return None
    deadline = time.monotonic() + 90
    while owner and number == 1 and attempt.run.chunks.count() < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    return _take(attempt, number, records)


sharing.take = take
