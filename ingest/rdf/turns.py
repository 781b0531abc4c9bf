"""One writer at a time changes the store, whichever machine it runs on."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from django.utils import timezone

from ingest.liveness import beating, is_gone, is_silent
from ingest.models.rdf import SparqlState
from ingest.rdf import store
from ingest.rdf.names import OWN
from ingest.runs.attempts import HEARTBEAT_SECONDS, this_worker


@contextmanager
def turn(waiting: Callable[[], None] = lambda: None) -> Iterator[SparqlState]:
    """Wait until nobody else writes. `waiting` is called meanwhile, and may raise to give up."""
    writer = f"{this_worker()}:{uuid4().hex}"
    while not _take(writer):
        waiting()
        time.sleep(0.25)
    own = SparqlState.objects.filter(writer=writer)
    try:
        with beating(lambda: own.update(heartbeat=timezone.now()), HEARTBEAT_SECONDS):
            yield SparqlState.get()
    finally:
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
    worker, _ = state.writer.rsplit(":", 1)
    return is_gone(worker) or is_silent(state.heartbeat)
