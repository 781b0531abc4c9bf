from ingest.exports import keeping
from ingest.pipeline import running
from kgportal.celery import QUICK, app


@app.task(name="ingest.tasks.execute_step")
def execute_step(step_id: int) -> None:
    running.execute(step_id)


@app.task(name="ingest.tasks.sweep_pipeline", queue=QUICK)
def sweep_pipeline() -> None:
    running.sweep()
    keeping.sweep()
