from kgportal.celery import QUICK, app


@app.task(name="ingest.tasks.update_sparql", queue=QUICK)
def update_sparql() -> None:
    from exchange.triplestore.upkeep import keep_up

    keep_up()
