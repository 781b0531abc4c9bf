from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from curation.records.conflicts import disputes
from curation.records.edge_changes import PARTS
from curation.records.edge_conflicts import pick_edge_value
from curation.records.merges import decide_merges, merges
from curation.records.views.index_progress import indexed
from ingest.graph.disagreements import single_edge_fields
from ingest.graph.index.conflicts import Conflicts
from ingest.graph.index.totals import totals
from ingest.models import SharedValue
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from kgportal.web.pagination import page_of
from kgportal.web.redirects import go_back
from mappings.history.messages import announce


@requires(Role.VIEWER)
@indexed
def conflicts(request: HttpRequest) -> HttpResponse:
    """`?property=` with no name gives the conflicts of types."""
    property, edges_current = request.GET.get("property"), totals().edges_current
    found = Conflicts(property)
    page = page_of(request, found, 20)
    context = {
        "page": page,
        "disputes": disputes(page),
        "facets": found.by_property(),
        "property": property,
        "edges_behind": not edges_current and single_edge_fields().exists(),
    }
    return render(request, "curation/records/conflicts.html", context)


@require_POST
@requires(Role.CURATOR)
def pick_for_edge(request: HttpRequest) -> HttpResponse:
    given = {name: request.POST.get(name, "") for name in (*PARTS, "value")}
    announce(request, pick_edge_value(user_of(request), **given))
    return go_back(request)


@require_safe
@requires(Role.VIEWER)
@indexed
def shared_values(request: HttpRequest) -> HttpResponse:
    state = request.GET.get("state", "")
    state = state if state in SharedValue.State.values else SharedValue.State.WAITING
    counts = dict(SharedValue.objects.order_by().values_list("state").annotate(Count("key")))
    text = request.GET.get("q", "").strip()
    page = page_of(request, SharedValue.objects.filter(state=state, value__icontains=text), 15)
    facets = [(value, label, counts.get(value, 0)) for value, label in SharedValue.State.choices]
    context = {"page": page, "merges": merges(page), "facets": facets, "state": state, "q": text}
    return render(request, "curation/records/merges.html", context)


@require_POST
@requires(Role.CURATOR)
def decide_merge(request: HttpRequest) -> HttpResponse:
    data = request.POST
    announce(request, decide_merges(user_of(request), data.get("action", ""), [data.get("key", "")]))
    return go_back(request)
