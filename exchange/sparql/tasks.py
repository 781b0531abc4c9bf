from kgportal.celery import QUICK, app


@app.task(queue=QUICK)
def update_sparql() -> None:
    from exchange.sparql.upkeep import keep_up

    keep_up()
