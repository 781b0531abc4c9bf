import logging

from kgportal.celery import QUICK, app
from kgportal.jobs import runner
from kgportal.jobs.kinds import kind_for, labels
from kgportal.models.jobs import JobStatus

logger = logging.getLogger(__name__)


@app.task
def run_job(label: str, pk: int) -> None:
    kind = kind_for(label)
    if runner.run(kind, pk):
        for waiting in kind.line(pk):
            runner.send(waiting)


@app.task(acks_late=True, reject_on_worker_lost=True)
def run_line(label: str, pk: int) -> None:
    """Work through the line that a job stands in. If the worker dies, the broker delivers this again."""
    kind = kind_for(label)
    runner.recover(kind.model)
    while (first := kind.line(pk).first()) and (job := runner.run(kind, first.pk)):
        if job.status == JobStatus.QUEUED:  # It was postponed.
            return


@app.task(queue=QUICK)
def sweep() -> None:
    for label in labels():
        try:
            runner.sweep(label)
        except Exception:  # A fault in one kind must not keep the others waiting.
            logger.exception("The jobs in %s could not be swept.", label)
