from kgportal.celery import QUICK, app


@app.task
def check_origin(pk: int) -> None:
    from vocabularies.skosmos.origins import check

    check(pk)


@app.task(queue=QUICK)
def sweep_origins() -> None:
    from vocabularies.skosmos.origins import queue_due

    for pk in queue_due():
        check_origin.delay(pk)
