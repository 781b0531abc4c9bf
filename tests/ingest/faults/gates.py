"""Has a worker wait at a stage of a run for as long as its home folder has the file `gate-STAGE`.

The worker leaves its process id in `at-STAGE`.
"""

import os
import sys
import time
from datetime import timedelta

from django.conf import settings
from sqlalchemy import Engine, event

from ingest.runs import differences, execution, publication, resolution, writer
from ingest.store import compaction
from kgportal.jobs import heartbeats


def wait_at(stage):
    gate = settings.KGPORTAL_HOME / f"gate-{stage}"
    if gate.exists():
        gate.with_name(f"at-{stage}").write_text(str(os.getpid()))
    while gate.exists():
        time.sleep(0.05)


def gate_after(owner, name, stage):
    original = getattr(owner, name)

    def gated(*arguments, **options):
        result = original(*arguments, **options)
        wait_at(stage)
        return result

    setattr(owner, name, gated)


gate_after(execution, "spec_of", "starting")
gate_after(execution, "fetch", "fetching")
gate_after(writer.Writer, "write", "staging")
gate_after(differences, "withdraw", "withdrawing")
gate_after(compaction, "write_part", "compacting")
gate_after(resolution, "resolve_terms", "resolving")
gate_after(publication, "_set_published", "publishing")
gate_after(execution, "publish", "published")


@event.listens_for(Engine, "after_cursor_execute")
def gate_while_reading_the_broker(connection, cursor, statement, *rest):
    """The worker's first process looks for a task. Until it has fetched the row, it holds a read lock."""
    if "--queues=long" in sys.argv and "FROM kombu_queue" in statement:
        wait_at("polling")


heartbeats.SECONDS_BETWEEN_BEATS, heartbeats.SILENCE = 1, timedelta(seconds=15)
