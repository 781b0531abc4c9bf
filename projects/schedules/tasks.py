from kgportal.celery import QUICK, app
from projects.schedules import beat


@app.task(queue=QUICK)
def run_on_schedule(source_id: int) -> None:
    beat.start_due(source_id)


@app.task(queue=QUICK)
def check_schedules() -> None:
    beat.synchronise()
