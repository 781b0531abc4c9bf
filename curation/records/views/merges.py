from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from curation.records.merges import decide_merges, merges
from curation.records.views.index_progress import indexed
from ingest.models import SharedValue
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from kgportal.web.pagination import page_of
from kgportal.web.redirects import go_back
from mappings.history.messages import announce

State = SharedValue.State


@require_safe
@requires(Role.VIEWER)
@indexed
def listing(request: HttpRequest) -> HttpResponse:
    state = request.GET.get("state", "")
    state = state if state in State.values else State.WAITING
    counts = dict(SharedValue.objects.order_by().values_list("state").annotate(Count("key")))
    text = request.GET.get("q", "").strip()
    page = page_of(request, SharedValue.objects.filter(state=state, value__icontains=text), 15)
    facets = [(value, label, counts.get(value, 0)) for value, label in State.choices]
    context = {"page": page, "merges": merges(page), "facets": facets, "state": state, "q": text}
    return render(request, "curation/records/merges.html", context)


@require_POST
@requires(Role.CURATOR)
def decide(request: HttpRequest) -> HttpResponse:
    data = request.POST
    announce(request, decide_merges(user_of(request), data.get("action", ""), [data.get("key", "")]))
    return go_back(request)
