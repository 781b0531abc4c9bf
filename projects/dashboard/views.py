from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import OuterRef, Subquery, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from curation.edits.source_changes import outdated
from curation.recommendations.upkeep import keep_up
from curation.records.views.index_progress import PATIENCE
from exchange.triplestore import lag
from ingest.graph.index.totals import totals
from ingest.graph.index.upkeep import catch_up
from ingest.models import Run, SharedValue, Source
from ingest.run_kinds import SOURCE
from kgportal.accounts.roles import requires
from kgportal.models import Role
from linkage.duplicates import search as duplicates
from linkage.successors import search as successors
from mappings.models import Decision, Field
from projects.dashboard.charts import Chart, count_chart, share_chart
from projects.dashboard.completeness import completeness_now
from projects.dashboard.measurements import CurrentCoverage, history
from projects.dashboard.remaining import Remaining
from projects.models.measurements import Measurement
from projects.models.notices import Notice
from projects.schedules.timetable import next_runs
from vocabularies.models import Concept, Vocabulary

POINTS = 40
LISTED = 6
RECENT = timedelta(days=7)
BULKY = ("landing", "columns", "coverage")


@dataclass(frozen=True)
class SourceSummary:
    source: Source
    rows: int
    last_run: Run | None
    next_run: datetime | None
    coverage: Counter[str]
    fields: list[tuple[Field, Counter[str]]]
    trend: Chart | None


@require_safe
@requires(Role.VIEWER)
def dashboard(request: HttpRequest) -> HttpResponse:
    latest = Run.objects.filter(dataset=OuterRef("pk")).values("id")[:1]
    sources = list(
        Source.objects.select_related("published")
        .defer(*(f"published__{name}" for name in BULKY))
        .annotate(last_run=Subquery(latest))
    )
    runs = Run.objects.select_related("dataset__source").defer(*BULKY)
    if not runs.exists():
        vocabularies = Vocabulary.objects.filter(pk__in=Concept.objects.active().values("vocabulary"))
        context = {"sources": sources, "has_concepts": vocabularies.exists()}
        return render(request, "projects/dashboard/welcome.html", context)

    if "recommend" in request.GET:  # Asked for once the page shows, since it may take seconds.
        keep_up()
    standing = CurrentCoverage.now()
    measurements = history(standing, POINTS)
    last_runs = runs.in_bulk([source.last_run for source in sources])
    rows = [_row(source, last_runs.get(source.last_run), standing, measurements) for source in sources]
    top = list(Concept.objects.awaiting().order_by("-uses", "id").only("label", "uses")[:LISTED])
    context = {
        "rows": rows,
        "rows_read": sum(row.rows for row in rows),
        "standing": standing,
        "remaining": Remaining.now(standing),
        "backlog": measurements[-1].backlog,
        "coverage": standing.overall(),
        "coverage_chart": _coverage_chart(measurements),
        "backlog_chart": count_chart([(each.time, each.backlog) for each in measurements]),
        "top": top,
        "runs": runs[:LISTED],
        "active": _active(),
        "troubled": [run for run in last_runs.values() if _needs_attention(run)],
        "decisions": Decision.objects.standing().filter(created__gte=timezone.now() - RECENT).count(),
        "proposals": Decision.objects.awaiting().count(),
        "unsent": Notice.objects.unsent()
        .filter(tried__gte=timezone.now() - RECENT)
        .exclude(error="")
        .select_related("subscription")[:3],
    }
    return render(request, "projects/dashboard/dashboard.html", context)


@require_safe
@requires(Role.VIEWER)
def watch(request: HttpRequest) -> HttpResponse:
    """Reloads the dashboard once the runs that it shows as under way have moved on."""
    return HttpResponse(status=204) if request.GET.get("active") == _active() else HttpResponseClientRefresh()


@require_safe
@requires(Role.VIEWER)
def graph_state(request: HttpRequest) -> HttpResponse:
    """Fetched after the dashboard shows, since it asks the two indexes, and either may be busy."""
    context: dict[str, Any] = {"lag": lag.measure(), "current": catch_up(PATIENCE)}
    if context["current"]:
        counted = totals()
        context |= {
            "records": sum(counted.types.values()),
            "merges": SharedValue.objects.filter(state=SharedValue.State.WAITING).count(),
            "waiting_edges": Source.objects.aggregate(edges=Sum("published__waiting_edges"))["edges"],
            "outdated": outdated().count(),
            "conflicts": counted.conflicts,
            "duplicates": duplicates.waiting(),
            "successors": successors.waiting(),
        }
    return render(request, "projects/dashboard/graph.html", context)


@require_safe
@requires(Role.VIEWER)
def completeness(request: HttpRequest) -> HttpResponse:
    """Fetched after the dashboard shows, and again until the index is current."""
    if not catch_up(PATIENCE):
        return HttpResponse(status=204)
    return render(request, "projects/dashboard/completeness.html", completeness_now(POINTS))


def _needs_attention(run: Run) -> bool:
    return run.status == Run.Status.HELD or (run.status == Run.Status.FAILED and run.source.enabled)


def _active() -> str:
    active = Run.objects.filter(status__in=Run.ACTIVE, kind=SOURCE).values_list("id", "status")
    return ",".join(f"{id}-{status}" for id, status in active[:100])


def _row(
    source: Source, last: Run | None, standing: CurrentCoverage, measurements: list[Measurement]
) -> SourceSummary:
    shown = source.published
    return SourceSummary(
        source,
        rows=shown.records if shown else 0,
        last_run=last,
        next_run=next(iter(next_runs(source)), None),
        coverage=standing.of_source(source.pk),
        fields=list(standing.fields.get(source.pk, {}).items()),
        trend=_coverage_chart(measurements, source),
    )


def _coverage_chart(measurements: Iterable[Measurement], source: Source | None = None) -> Chart | None:
    series = []
    for each in measurements:
        pairs: list[Any] = [pair for id, pair in each.coverage.items() if not source or id == str(source.pk)]
        if values := sum(values for _, values in pairs):
            series.append((each.time, sum(matched for matched, _ in pairs) / values))
    return share_chart(series)
