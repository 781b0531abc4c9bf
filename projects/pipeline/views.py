from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from ingest.models import Source
from kgportal.accounts.roles import has_role, requires, user_of
from kgportal.files import chunks_of, is_stored
from kgportal.models import Role
from kgportal.models.jobs import ACTIVE
from kgportal.web.downloads import download
from projects.models.pipeline import PipelineRun, Step
from projects.pipeline import runs
from projects.pipeline.geometry import draw
from projects.pipeline.plan import PipelinePlan, Selection
from projects.pipeline.states import StepState, current_states, states_in

RUNS_SHOWN = 10


@require_safe
@requires(Role.VIEWER)
def pipeline(request: HttpRequest) -> HttpResponse:
    runs.recover()
    sources = list(Source.objects.all())
    plan = PipelinePlan.of(sources)
    context = _picture(request, plan, current_states(plan))
    context |= {"sources": sources, "runs": _runs()[:RUNS_SHOWN]}
    return render(request, "projects/pipeline/overview.html", context)


@require_safe
@requires(Role.VIEWER)
def pipeline_run(request: HttpRequest, pk: int) -> HttpResponse:
    runs.recover()
    run = get_object_or_404(_runs(), pk=pk)
    plan = PipelinePlan.of(Source.objects.all())
    states = states_in(run, plan)
    steps = [(step, states[step.name]) for step in run.steps.all()]
    context = _picture(request, plan, states) | {"run": run, "steps": steps}
    return render(request, "projects/pipeline/run.html", context)


@require_POST
@requires(Role.CURATOR)
def start(request: HttpRequest) -> HttpResponse:
    selection = Selection(*(request.POST.getlist(key) for key in Selection._fields))
    return redirect(runs.start(user_of(request), selection, force="force" in request.POST))


@require_POST
@requires(Role.CURATOR)
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(PipelineRun, pk=pk)
    runs.cancel(user_of(request), run)
    messages.success(request, f"{run} is cancelled. What its finished steps did stays.")
    return redirect(run)


@require_safe
@requires(Role.VIEWER)
def table(request: HttpRequest, pk: int) -> HttpResponseBase:
    step = get_object_or_404(Step, pk=pk, result__has_key="file")
    if not is_stored(step.result["file"]):
        raise Http404("A later table has replaced this one.")
    return download(chunks_of(step.result["file"]), f"{step}.parquet", "application/vnd.apache.parquet")


def _runs() -> Any:
    return PipelineRun.objects.select_related("user").prefetch_related("steps")


def _picture(request: HttpRequest, plan: PipelinePlan, states: dict[str, StepState]) -> dict[str, Any]:
    drawing = draw(plan, states)
    return {
        "drawing": drawing,
        "chosen": next((box for box in drawing.boxes if box.step.name == request.GET.get("step")), None),
        "active": any(state.status in ACTIVE for state in states.values()),
        "may_run": has_role(request.user, Role.CURATOR),
    }
