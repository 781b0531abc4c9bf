from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from ingest.models import Run, Source
from ingest.runs import publication, queue, replays
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role


@require_POST
@requires(Role.CURATOR)
def start(request: HttpRequest, name: str) -> HttpResponse:
    return redirect(queue.start(user_of(request), get_object_or_404(Source.objects, name=name)))


@require_POST
@requires(Role.CURATOR)
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    queue.cancel(user_of(request), run)
    messages.success(request, f"{run} is cancelled. The graph is as it was.")
    return redirect(run)


@require_POST
@requires(Role.CURATOR)
def confirm(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    publication.confirm(user_of(request), run)
    messages.success(request, f"{run} is published.")
    return redirect(run)


@require_POST
@requires(Role.CURATOR)
def roll_back(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    publication.roll_back(user_of(request), run)
    messages.success(request, f"{run.source} is as it was before run {run.pk}.")
    return redirect(run)


@require_POST
@requires(Role.CURATOR)
def replay(request: HttpRequest, pk: int) -> HttpResponse:
    original = request.POST.get("mapping") == "original"
    run = get_object_or_404(Run, pk=pk)
    return redirect(replays.replay(user_of(request), run, original_mapping=original))
