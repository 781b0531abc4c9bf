from ingest.models import Run
from ingest.runs import queue
from ingest.runs.execution import execute
from kgportal.celery import app


@app.task(name="ingest.tasks.load_submission", acks_late=True, reject_on_worker_lost=True)
def load_submission(run_id: int) -> None:
    """Work through the line that a run stands in, oldest first."""
    # A message that comes again may find its run still marked as the dead worker's.
    queue.recover()
    line = Run.objects.filter(dataset__runs=run_id, status=Run.Status.QUEUED).order_by("id")
    while (first := line.first()) and (run := execute(first.pk)):
        if run.status == Run.Status.QUEUED:
            return
