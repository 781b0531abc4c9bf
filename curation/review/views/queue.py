"""The workbench, and the parts of it that its script fetches."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from curation.recommendations.upkeep import keep_up
from curation.review.detail import detail_of
from curation.review.facets import FacetCounts
from curation.review.filters import ORDERS, Filter, FilterForm
from curation.review.forms import VerdictForm
from curation.review.items import items_of, ordered, things_keyed
from ingest.models import Source
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Project, Role
from kgportal.web.error_pages import is_htmx
from mappings.decisions.unused import unused_candidates
from mappings.decisions.verdicts import Action
from mappings.history.log import only_proposes
from mappings.models import Nomination, Term
from vocabularies.models import Concept

PER_PAGE = 50


@require_safe
@requires(Role.VIEWER)
def queue(request: HttpRequest) -> HttpResponse:
    """Through htmx, only the list."""
    chosen = Filter.read(request.GET)
    lag = "" if is_htmx(request) else keep_up(0)
    paginator = Paginator(ordered(chosen), PER_PAGE)
    paginator.count = chosen.count()
    page = paginator.get_page(request.GET.get("page"))
    items = items_of(page)
    context = {"filter": chosen, "page": page, "items": items}
    if not items:
        context["has_run"] = Source.objects.exclude(published=None).exists()
    if is_htmx(request):
        return render(request, "curation/review/list.html", context)
    if items:
        current = next((item for item in items if item.key == request.GET.get("at")), items[0])
        context |= {"current": current.key, **_detail_context(current.thing)}
    context |= {
        "lag": lag,
        "orders": ORDERS,
        "facets_given": [
            (name, request.GET[name])
            for name in FilterForm.base_fields.keys() - {"q", "order"}
            if name in request.GET
        ],
        "proposing": only_proposes(user_of(request), Project.get()),
        "unused": unused_candidates().count(),
        "nominations": Nomination.objects.count(),
    }
    return render(request, "curation/review/queue.html", context)


@require_safe
@requires(Role.VIEWER)
def item(request: HttpRequest, key: str) -> HttpResponse:
    (thing,) = things_keyed([key])
    return render(request, "curation/review/item.html", _detail_context(thing))


@require_safe
@requires(Role.VIEWER)
def facets(request: HttpRequest) -> HttpResponse:
    """Apart from the page, because these counts read the whole queue."""
    keep_up(0)  # A split may have made candidates.
    counts = FacetCounts(Filter.read(request.GET))
    context = {"facets": counts.facets(), "exact": counts.exact_matches()}
    return render(request, "curation/review/facets.html", context)


def _detail_context(thing: Concept | Term) -> dict[str, Any]:
    detail, form = detail_of(thing), VerdictForm(Action.MAP)
    if detail:
        picker = form.fields["concepts"].widget
        picker.prefer = list(detail.aim.vocabularies.values_list("id", flat=True))
        picker.attrs["placeholder"] = "Search all vocabularies"
    return {"thing": thing, "detail": detail, "form": form}
