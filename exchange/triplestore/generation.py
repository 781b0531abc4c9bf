"""The lease on writing to the store, and the marker that tells whether the store matches the database.

Each write leaves an empty graph with a new random name, the generation, which the database also keeps.
"""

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


def matches(state: SparqlState) -> bool:
    """Whether the store has the database's generation: not if it is new or wiped, or after a restore."""
    return store.has_graph(state.generation or f"{OWN}generation") and bool(state.generation)


@contextmanager
def advancing(state: SparqlState) -> Iterator[None]:
    """Start a new generation. The block must save `state`; the old marker is dropped only after it."""
    old, state.generation = state.generation, f"{OWN}generation:{uuid4().hex}"
    store.update(f"CREATE GRAPH <{state.generation}>")
    yield
    if old:
        store.update(f"DROP SILENT GRAPH <{old}>")
