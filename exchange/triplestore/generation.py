"""One writer at a time changes the store, and seals what it leaves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from exchange.models.rdf import SparqlState
from exchange.triplestore import store
from exchange.triplestore.names import OWN
from kgportal.jobs.leases import lease


@contextmanager
def exclusively(waiting: Callable[[], None] = lambda: None) -> Iterator[SparqlState]:
    with lease("sparql", waiting):
        yield SparqlState.get()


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
