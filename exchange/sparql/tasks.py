from kgportal.celery import QUICK, app


@app.task(queue=QUICK)
def update_sparql(retries: int = 10) -> None:
    """It tries again for a store that is starting or restarting. A longer outage is left to the sweep."""
    from exchange.sparql.upkeep import keep_up

    if not keep_up() and retries:
        update_sparql.apply_async([retries - 1], countdown=2)
