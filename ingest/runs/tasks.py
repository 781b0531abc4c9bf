from ingest.models import Run
from ingest.runs import queueing
from ingest.runs.execution import execute
from kgportal.celery import QUICK, app


@app.task(name="ingest.tasks.execute_run")
def execute_run(run_id: int) -> None:
    if run := execute(run_id):
        for waiting in run.source.runs.filter(status=Run.Status.QUEUED):
            queueing.dispatch(waiting)


@app.task(name="ingest.tasks.sweep_runs", queue=QUICK)
def sweep_runs() -> None:
    queueing.sweep()
