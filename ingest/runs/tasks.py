from contextlib import suppress

from ingest import bronze
from ingest.models import Run
from ingest.runs import queueing
from ingest.runs.execution import execute
from kgportal.celery import QUICK, app
from kgportal.errors import PortalError


@app.task(name="ingest.tasks.execute_run")
def execute_run(run_id: int) -> None:
    if run := execute(run_id):
        for waiting in run.source.runs.filter(status=Run.Status.QUEUED):
            queueing.dispatch(waiting)


@app.task(name="ingest.tasks.sweep_runs", queue=QUICK)
def sweep_runs() -> None:
    queueing.sweep()


@app.task(name="ingest.tasks.make_bronze")
def make_bronze(run_id: int) -> None:
    with suppress(PortalError):  # The table's row has the message.
        bronze.ensure(Run.objects.get(pk=run_id))
