"""Starting a run of the pipeline, and moving it on as its steps end."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from exchange.models.exports import Export
from ingest.models import Source
from ingest.runs import queue
from kgportal.errors import ConflictError, PortalError
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.heartbeats import is_gone, this_worker
from kgportal.jobs.kinds import RUN_JOB, JobKind
from kgportal.models import Project, User
from kgportal.models.jobs import ACTIVE, DONE, JobStatus
from projects.models.pipeline import PipelineRun, Step
from projects.pipeline.failures import record_failure
from projects.pipeline.plan import PipelinePlan, Selection

KEPT_RUNS = 100


class Steps(JobKind[Step]):
    model = Step

    def perform(self, claim: Claim[Step]) -> None:
        from projects.pipeline.steps import perform

        perform(claim.job, claim)

    def task_for(self, job: Step) -> str | None:
        return None if job.pipeline_run.command else RUN_JOB

    def ended(self, job: Step) -> None:
        record_failure(job.pk)
        advance(job.pipeline_run)

    def repair(self) -> None:
        for run in PipelineRun.objects.filter(steps__status__in=ACTIVE).distinct().prefetch_related("steps"):
            if run.command and is_gone(run.command):
                _stop(run, None, "The command that ran the pipeline has gone.")
            elif _is_stalled(run):
                advance(run)


def start(user: User | None, selection: Selection, *, force: bool = False, here: bool = False) -> PipelineRun:
    """Workers run the steps or, with `here`, the caller does. An equal run that is under way serves again."""
    recover()
    sources = list(Source.objects.all())
    if not sources:
        raise PortalError("There is no source yet, so the pipeline has nothing to do.")
    chosen = PipelinePlan.of(sources).select(selection)
    asked = {"selection": selection.given(), "force": force, "command": this_worker() if here else ""}
    with Project.lock():
        if same := PipelineRun.objects.filter(steps__status__in=ACTIVE, **asked).first():
            return same
        run = PipelineRun.objects.create(user=user, **asked)
        Step.objects.bulk_create(
            Step(pipeline_run=run, name=name, needs=needs, status=JobStatus.WAITING)
            for name, needs in chosen.items()
        )
        old = list(PipelineRun.objects.values_list("pk", flat=True)[KEPT_RUNS:])
        PipelineRun.objects.filter(pk__in=old).exclude(steps__status__in=ACTIVE).delete()
        advance(run)
    return run


def execute(step_id: int) -> None:
    runner.run(Steps(), step_id)


def advance(run: PipelineRun) -> None:
    """Queue the steps that have all they need, and block those that never will."""
    with transaction.atomic():
        PipelineRun.objects.select_for_update().get(pk=run.pk)
        steps = {step.name: step for step in Step.objects.filter(pipeline_run=run)}
        for step in steps.values():
            if step.status != JobStatus.WAITING:
                continue
            unmet = [steps[name] for name in step.needs if steps[name].status not in DONE]
            if broken := next((need for need in unmet if not need.active), None):
                step.status, step.finished = JobStatus.BLOCKED, timezone.now()
                passed_on = broken.status == JobStatus.BLOCKED
                step.message = broken.message if passed_on else f"It needs {broken}, which did not succeed."
                step.save()
            elif not unmet:
                step.status = JobStatus.QUEUED
                step.save()
                runner.send(step)


def cancel(user: User | None, run: PipelineRun) -> None:
    """Stop the steps that have not ended. What the others did stays."""
    if not _stop(run, user):
        raise ConflictError(f"{run} cannot be cancelled: it has ended.")


def recover() -> None:
    """End what has lost its worker or its command. It writes only if it finds any."""
    runner.recover(Export)
    runner.recover(Step)


def _is_stalled(run: PipelineRun) -> bool:
    active = {step.name for step in run.steps.all() if step.active}
    return any(step.status == JobStatus.WAITING and active.isdisjoint(step.needs) for step in run.steps.all())


def _stop(run: PipelineRun, user: User | None, reason: str = "") -> int:
    with transaction.atomic():
        PipelineRun.objects.select_for_update().get(pk=run.pk)
        steps = Step.objects.filter(pipeline_run=run, status__in=ACTIVE)
        ingestions = [step.run for step in steps.select_related("run") if step.run and step.run.active]
        stopped = runner.cancel(steps, user, reason)
    for ingestion in ingestions:
        with suppress(ConflictError):
            queue.cancel(user, ingestion)
    return stopped
