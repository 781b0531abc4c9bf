from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ingest.models import Run, Source
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.web.pagination import page_of


@require_safe
@requires(Role.VIEWER)
def runs(request: HttpRequest) -> HttpResponse:
    found = Run.objects.select_related("dataset", "user").defer("landing", "columns", "coverage")
    if source := request.GET.get("source"):
        found = found.filter(dataset__name=source)
    if status := request.GET.get("status"):
        found = found.filter(status=status)
    page = page_of(request, found)
    context = {
        "page": page,
        "live": any(run.active for run in page),
        "sources": Source.objects.only("name", "title"),
        "statuses": Run.Status.values,
    }
    return render(request, "ingest/runs/list.html", context)
