from contextlib import suppress

from kgportal.celery import app


@app.task(name="ingest.tasks.update_index")
def update_index() -> None:
    """Runs on a schedule. Edges are counted on a later turn, so that a string of decisions costs one pass."""
    from ingest.graph.index.stamps import is_current
    from ingest.graph.index.totals import count_edges
    from ingest.graph.index.upkeep import catch_up_if_free
    from ingest.models import IndexState
    from ingest.turns import BusyError, give_up, turn

    if not is_current():
        catch_up_if_free()
    elif (state := IndexState.get()).edges_step != state.step:
        with suppress(BusyError), turn("edges", give_up):
            count_edges()
