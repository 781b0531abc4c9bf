from exchange.marketplace.client import transfers
from kgportal.celery import QUICK, app


@app.task(name="ingest.tasks.carry_out_transfer")
def carry_out_transfer(pk: int) -> None:
    transfers.carry_out(pk)


@app.task(name="ingest.tasks.sweep_transfers", queue=QUICK)
def sweep_transfers() -> None:
    transfers.sweep()
