"""How each step stands, whether the pipeline last did its work or a run or an export on its own did."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Max
from django.db.models.functions import Coalesce
from django.urls import reverse

from exchange.exports.state import last_change
from exchange.models.exports import Export
from ingest.models import Run, Source
from kgportal.models.jobs import DONE, JobStatus
from kgportal.wording import counted
from projects.models.bronze import Bronze
from projects.models.pipeline import PipelineRun, Step
from projects.pipeline.plan import PipelinePlan

NEVER, OUTDATED, DISABLED, UNSELECTED = "not run", "outdated", "disabled", "not selected"


class StepState(NamedTuple):
    status: str
    message: str = ""
    time: datetime | None = None
    url: str = ""
    """Of what it made."""


def states_in(run: PipelineRun, plan: PipelinePlan) -> dict[str, StepState]:
    return dict.fromkeys(plan.steps, StepState(UNSELECTED)) | {
        step.name: state_of(step) for step in run.steps.all()
    }


def state_of(step: Step) -> StepState:
    url = ""
    if step.run_id:
        url = reverse("ingest:run", args=[step.run_id])
    elif step.export_id and step.status in DONE:
        url = reverse("exchange:export-download", args=[step.export_id])
    elif "file" in step.result:
        url = reverse("projects:pipeline-table", args=[step.pk])
    return StepState(step.status, step.report, step.finished or step.started, url)


def current_states(plan: PipelinePlan) -> dict[str, StepState]:
    latest = Step.objects.filter(id__in=Step.objects.values("name").annotate(last=Max("id")).values("last"))
    steps = {step.name: step for step in latest.select_related("run").defer("run__landing")}
    states = {name: state_of(steps[name]) if name in steps else StepState(NEVER) for name in plan.steps}
    own = {step.run_id for step in steps.values() if step.run_id}
    for name, state in _outside(own):
        step = steps.get(name)
        if name in states and (not step or (step.finished and state.time and state.time > step.finished)):
            states[name] = state
    changes = _changes(own)
    for name, planned in plan.steps.items():
        state = states[name]
        times = changes["gold" if planned.layer == "gold" else name]
        if state.status in DONE and state.time and any(time and time > state.time for time in times):
            states[name] = state._replace(status=OUTDATED)
        elif not planned.enabled and state.status == NEVER:
            states[name] = StepState(DISABLED)
    return states


def _changes(own_runs: set[int]) -> dict[str, list[datetime | None]]:
    """When something last happened that gives a step, or all of `gold`, new work."""
    changes = defaultdict(list, gold=[last_change()])
    landings = Step.objects.filter(name__startswith="landing.", status=JobStatus.SUCCEEDED).order_by()
    landed = landings.values_list("name").annotate(Max("finished"))
    mapped = Source.objects.values_list("name").annotate(Max("mapping__versions__created"))
    for source, time in [*((name.partition(".")[2], time) for name, time in landed), *mapped]:
        changes[f"bronze.{source}"].append(time)
        changes[f"silver.{source}"].append(time)
    read_anew = Run.objects.filter(status=Run.Status.SUCCEEDED, same_as=None).exclude(pk__in=own_runs)
    for source, time in read_anew.order_by().values_list("dataset__name").annotate(Max("created")):
        changes[f"bronze.{source}"].append(time)
    return changes


def _outside(own_runs: set[int]) -> Iterator[tuple[str, StepState]]:
    last_runs = Run.objects.values("dataset").annotate(last=Max("id")).values("last")
    for run in Run.objects.filter(id__in=last_runs).select_related("dataset"):
        url, name = reverse("ingest:run", args=[run.pk]), run.dataset.name
        if run.landing and run.pk not in own_runs:
            count = len(run.landing["files"])
            message = f"{counted(count, 'file')}, for run {run.pk}"
            yield f"landing.{name}", StepState(JobStatus.SUCCEEDED, message, run.created, url)
        if run.rolled_back:
            yield f"silver.{name}", StepState(OUTDATED, f"{run} was rolled back", run.rolled_back, url)
        else:
            message = run.error or run.doing or counted(run.records, "row")
            yield f"silver.{name}", StepState(run.status, message, run.finished or run.created, url)
    readings = Source.objects.values(reading=Coalesce("published__same_as", "published"))
    tables = Bronze.objects.filter(run__in=readings).exclude(file="")
    for run_id, name, rows, asked in tables.values_list("run", "run__dataset__name", "rows", "asked"):
        url = reverse("projects:run-table", args=[run_id])
        yield f"bronze.{name}", StepState(JobStatus.SUCCEEDED, counted(rows, "row"), asked, url)
    last_exports = Export.objects.values("format").annotate(last=Max("id")).values("last")
    for export in Export.objects.filter(id__in=last_exports).defer("manifest"):
        url = reverse("exchange:export-download", args=[export.pk]) if export.file else ""
        yield (
            f"gold.{export.format}",
            StepState(export.status, export.message, export.started or export.created, url),
        )
