from kgportal.celery import app


@app.task(name="ingest.tasks.update_index")
def update_index() -> None:
    """Runs on a schedule. Edges are counted on a later turn, so that a string of decisions costs one pass."""
    from ingest.graph.index.stamps import is_current
    from ingest.graph.index.totals import count_edges
    from ingest.graph.index.upkeep import catch_up

    if is_current():
        count_edges()
    else:
        catch_up()
