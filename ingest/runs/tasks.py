from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from ingest.models import Run
from ingest.runs import queue, retention
from ingest.runs.execution import execute
from kgportal.celery import QUICK, app
from kgportal.errors import PortalError
from projects import bronze
from projects.dashboard.measurements import record_measurement
from projects.notices.outbox import announce, send_overdue
from projects.schedules import beat


@app.task(name="ingest.tasks.execute_run")
def execute_run(run_id: int) -> None:
    if run := execute(run_id):
        for waiting in run.dataset.runs.filter(status=Run.Status.QUEUED):
            queue.dispatch(waiting)


@app.task(name="ingest.tasks.sweep_runs", queue=QUICK)
def sweep_runs() -> None:
    queue.sweep()


@app.task(name="ingest.tasks.make_bronze")
def make_bronze(run_id: int) -> None:
    with suppress(PortalError):  # The table's row has the message.
        bronze.ensure(Run.objects.get(pk=run_id))


@app.task(name=beat.TASK, queue=QUICK)
def run_on_schedule(source_id: int) -> None:
    beat.start_due(source_id)


@app.task(name="ingest.tasks.check_schedules", queue=QUICK)
def check_schedules() -> None:
    """Catches up with changes that sent no signal, such as a new time zone or a bulk update."""
    beat.synchronise()


@app.task(name="ingest.tasks.send_overdue_notices")
def send_overdue_notices() -> None:
    # A worker may have died between a run's end and its notices.
    for run in Run.objects.filter(heartbeat__gte=timezone.now() - timedelta(minutes=15)):
        announce(run)
    send_overdue()


@app.task(name="ingest.tasks.measure", queue=QUICK)
def measure() -> None:
    """Decisions are measured here, and not as they are taken, so that the next item shows at once."""
    record_measurement()


@app.task(name="ingest.tasks.prune_landing")
def prune_landing() -> None:
    retention.prune()
