from contextlib import suppress

from ingest.graph.index.totals import count_edges
from ingest.graph.index.upkeep import catch_up, catch_up_if_free
from ingest.graph.stamps import is_current
from ingest.models import IndexState
from kgportal.celery import app
from kgportal.jobs.leases import LeaseHeldError, give_up, lease


@app.task
def index_changes() -> None:
    """After a decision. Edges are left to the sweep, so that a string of decisions costs one pass."""
    if not is_current():
        catch_up_if_free()


@app.task
def index_and_count() -> None:
    index_changes()
    # The SPARQL index's task may be doing the same.
    if catch_up(10) and are_edges_due():
        with suppress(LeaseHeldError), lease("edges", give_up):
            count_edges()


def are_edges_due() -> bool:
    state = IndexState.get("step", "edges_step")
    return state.edges_step != state.step
