"""A source's step that fails before it has started a run leaves a failed run, as if that had been started.

Notices, the dashboard's banner and the source's history all follow runs.
"""

from ingest.models import Run, Source
from ingest.runs.execution import inputs_of
from ingest.signals import run_ended
from kgportal.models import Project
from kgportal.models.jobs import JobStatus
from projects.models.pipeline import Step
from projects.pipeline.inputs import latest_landing


def record_failure(step_id: int) -> None:
    """Does nothing unless the step has failed and has no run, so calling it twice is harmless."""
    failed = Step.objects.filter(pk=step_id, status=JobStatus.FAILED, run=None)
    if not (step := failed.first()) or step.layer == "gold":
        return
    with Project.lock():
        if not (source := Source.objects.filter(name=step.subject).first()) or not failed.exists():
            return
        inputs = {}
        if step.layer != "landing":
            if (fetched := latest_landing(source)) is None:
                return  # The selection left out the landing step: the source is not at fault.
            inputs = inputs_of(source, fetched)
        run = source.runs.create(
            user=step.pipeline_run.user,
            status=Run.Status.FAILED,
            error=step.message,
            previous=source.published,
            worker=step.worker,
            started=step.started,
            heartbeat=step.finished,
            finished=step.finished,
            **inputs,
        )
        failed.update(run=run)
    run_ended.send_robust(Run, run=run)
