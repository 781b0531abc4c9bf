from contextlib import suppress

from ingest.graph.index.totals import count_edges
from ingest.graph.index.upkeep import catch_up_if_free
from ingest.graph.stamps import is_current
from ingest.models import IndexState
from kgportal.celery import app
from kgportal.jobs.leases import LeaseHeldError, give_up, lease


@app.task
def update_index() -> None:
    """Runs on a schedule. Edges are counted the next time, so that a string of decisions costs one pass."""
    if not is_current():
        catch_up_if_free()
    elif (state := IndexState.get()).edges_step != state.step:
        with suppress(LeaseHeldError), lease("edges", give_up):
            count_edges()
