"""The tab of a run's page that shows its cleaned table."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from ingest.models import Run
from kgportal.accounts.roles import requires
from kgportal.models import Role
from projects.bronze.files import preview
from projects.bronze.tables import FORMATS, ask_for, bronze_download
from projects.runs.views.pages import run_for_page, tab_context

PREVIEW_ROWS = 50


@require_safe
@requires(Role.VIEWER)
def table(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for_page(pk)
    bronze = ask_for(run)
    header, rows = preview(bronze.file, PREVIEW_ROWS) if bronze.file else ([], [])
    context = tab_context(run, "table") | {"bronze": bronze, "header": header, "rows": rows}
    return render(request, "projects/bronze/table.html", context)


@require_safe
@requires(Role.VIEWER)
def table_file(request: HttpRequest, pk: int, format: str) -> HttpResponseBase:
    if format not in FORMATS:
        raise Http404
    bronze = ask_for(get_object_or_404(Run, pk=pk))
    return bronze_download(bronze, format) if bronze.file else redirect("projects:run-table", pk)


@require_POST
@requires(Role.CURATOR)
def try_again(request: HttpRequest, pk: int) -> HttpResponse:
    ask_for(get_object_or_404(Run, pk=pk), again=True)
    return redirect("projects:run-table", pk)
