from exchange.exports import stored_exports
from kgportal.celery import QUICK, app
from projects.pipeline import runner


@app.task(name="ingest.tasks.execute_step")
def execute_step(step_id: int) -> None:
    runner.execute(step_id)


@app.task(name="ingest.tasks.sweep_pipeline", queue=QUICK)
def sweep_pipeline() -> None:
    runner.sweep()
    stored_exports.sweep()
