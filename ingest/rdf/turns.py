"""One writer at a time changes the store, whichever machine it runs on."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from django.db import DatabaseError, connection
from django.utils import timezone

from ingest.models.rdf import SparqlState
from ingest.rdf import store
from ingest.rdf.names import OWN
from ingest.runs.attempts import HEARTBEAT_SECONDS, this_worker
from ingest.runs.queueing import SILENCE


@contextmanager
def turn(waiting: Callable[[], None] = lambda: None) -> Iterator[SparqlState]:
    """Wait until nobody else writes. `waiting` is called meanwhile, and may raise to give up."""
    writer = f"{this_worker()}:{uuid4().hex}"
    while not _take(writer):
        waiting()
        time.sleep(0.25)
    own, done = SparqlState.objects.filter(writer=writer), threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):  # The next beat may get through.
                own.update(heartbeat=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield SparqlState.get()
    finally:
        done.set()
        own.update(writer="")


def is_sealed(state: SparqlState) -> bool:
    """False for a store that is new, was wiped, or belongs to another moment than a restored database."""
    return store.has_graph(state.seal or f"{OWN}seal") and bool(state.seal)


@contextmanager
def sealing(state: SparqlState) -> Iterator[None]:
    """Give the store a new mark, an empty graph. The block saves `state`; until then the old mark holds."""
    old, state.seal = state.seal, f"{OWN}seal:{uuid4().hex}"
    store.update(f"CREATE GRAPH <{state.seal}>")
    yield
    if old:
        store.update(f"DROP SILENT GRAPH <{old}>")


def _take(writer: str) -> bool:
    state = SparqlState.get()
    if state.writer and not _gone(state):
        return False
    unchanged = SparqlState.objects.filter(writer=state.writer)
    return bool(unchanged.update(writer=writer, heartbeat=timezone.now()))


def _gone(state: SparqlState) -> bool:
    host, process, _ = state.writer.rsplit(":", 2)
    if host == socket.gethostname():
        try:
            os.kill(int(process), 0)
        except ProcessLookupError:
            return True
        except PermissionError:
            pass
    return state.heartbeat is None or state.heartbeat < timezone.now() - SILENCE
