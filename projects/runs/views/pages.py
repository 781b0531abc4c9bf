"""The list of runs, and the tabs of a run's page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from ingest import landing
from ingest.models import LogEntry, Note, Run, Source
from ingest.runs import changes as differences
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.web.pagination import page_of
from vocabularies.models import Concept

FILES_SIDE_BY_SIDE = 5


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


def run_for_page(pk: int) -> Run:
    related = ("dataset", "user", "same_as", "previous", "version")
    runs = Run.objects.select_related(*related).defer("same_as__landing", "previous__landing")
    run = get_object_or_404(runs, pk=pk)
    differences.pair(run)
    return run


def tab_context(run: Run, tab: str) -> dict[str, Any]:
    counts = dict(Note.objects.of(run).order_by().values_list("kind").annotate(Count("id")))
    return {
        "run": run,
        "tab": tab,
        "was_read": run.status in (Run.Status.SUCCEEDED, Run.Status.HELD) and run.version is not None,
        "note_kinds": [(kind, label, counts[kind]) for kind, label in Note.Kind.choices if kind in counts],
        "note_count": sum(counts.values()),
        "log_count": run.log.count(),
        "change_count": sum(run.difference.values()),
        "later_runs": run.dataset.runs.filter(
            pk__gt=run.pk, status=Run.Status.SUCCEEDED, rolled_back=None
        ).count(),
    }


def _tab(context_of: Callable[[HttpRequest, Run], dict[str, Any]]) -> Callable[..., HttpResponse]:
    """Makes a view of a function that gives a tab's context. The tab and its template have its name."""

    @require_safe
    @requires(Role.VIEWER)
    @wraps(context_of)
    def view(request: HttpRequest, pk: int) -> HttpResponse:
        run, tab = run_for_page(pk), context_of.__name__
        return render(request, f"ingest/runs/{tab}.html", context_of(request, run) | tab_context(run, tab))

    return view


@_tab
def overview(request: HttpRequest, run: Run) -> dict[str, Any]:
    ids = {key: field.pk for key, field in run.version.fields_by_name().items()} if run.version else {}
    return {
        "fields": [each | {"id": ids.get((each["field"], each["property"]))} for each in run.coverage],
        "moved_columns": [column for column in run.columns if column["change"]],
        "notices": run.notices.select_related("subscription"),
    }


@require_safe
@requires(Role.VIEWER)
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for_page(pk)
    if run.status != request.GET.get("status"):
        return HttpResponseClientRefresh()
    return render(request, "ingest/runs/partials/progress.html", {"run": run})


@_tab
def changes(request: HttpRequest, run: Run) -> dict[str, Any]:
    counts = run.difference
    kind = request.GET.get("kind", "")
    if kind not in counts:
        kind = max(counts, key=counts.__getitem__)
    page = page_of(request, range(counts[kind]), 25)
    kept = differences.are_kept(run)
    shown = differences.changes(run, kind, page.start_index() - 1, page.end_index()) if kept and page else []
    return {"kind": kind, "page": page, "changes": shown, "kept": kept}


@_tab
def notes(request: HttpRequest, run: Run) -> dict[str, Any]:
    found = Note.objects.of(run)
    if kind := request.GET.get("kind"):
        found = found.filter(kind=kind)
    if text := request.GET.get("q"):
        found = found.mentioning(text)
    return {"page": page_of(request, found)}


def log_entries(request: HttpRequest, run: Run) -> QuerySet[LogEntry]:
    entries = LogEntry.objects.filter(run=run)
    if field := request.GET.get("field"):
        entries = entries.filter(field__in=run.dataset.mapping.fields.filter(name=field))
    if text := request.GET.get("q"):
        entries = entries.mentioning(text)
    return entries.order_by("-occurrences", "id") if request.GET.get("order") == "used" else entries


@_tab
def log(request: HttpRequest, run: Run) -> dict[str, Any]:
    page = page_of(request, log_entries(request, run).prefetch_related("field__property"))
    concepts = Concept.objects.in_bulk({entry.concept for entry in page}, field_name="uri")
    rows = [(entry, concepts.get(entry.concept)) for entry in page]
    return {"page": page, "rows": rows, "fields": [each["field"] for each in run.coverage]}


@_tab
def columns(request: HttpRequest, run: Run) -> dict[str, Any]:
    profiles = run.reading.profiles.all()
    sizes = list(profiles.values_list("rows", flat=True))
    if text := request.GET.get("q", "").strip():
        profiles = profiles.filter(file__icontains=text)
    page = page_of(request, profiles, FILES_SIDE_BY_SIDE)
    shown = list(page) if len(sizes) > 1 else []
    rows = [
        (column, [(each.filled.get(column["name"], 0), each.rows) for each in shown])
        for column in run.reading.columns
        if not (run.same_as and column["change"] == "vanished")
    ]
    return {"page": page, "profiles": shown, "rows": rows, "row_count": sum(sizes), "files": len(sizes)}


@_tab
def files(request: HttpRequest, run: Run) -> dict[str, Any]:
    text = request.GET.get("q", "").strip().casefold()
    landed = run.fetched.files if run.fetched else []
    page = page_of(request, [file for file in landed if text in file.name.casefold()])
    return {"page": page, "rows": [(file, landing.exists(file.checksum)) for file in page]}
