from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ingest.models.search import Conflict, Lookalike
from ingest.records.doubts import comparisons, disputes
from ingest.records.views.indexing import indexed
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.paging import page_of


@requires(Role.VIEWER)
@indexed
def conflicts(request: HttpRequest) -> HttpResponse:
    """`?property=` with no name gives the conflicts of types."""
    property = request.GET.get("property")
    found = Conflict.objects.all() if property is None else Conflict.objects.filter(property=property)
    page = page_of(request, found, 20)
    facets = (
        Conflict.objects.values_list("property").annotate(count=Count("*")).order_by("-count", "property")
    )
    context = {"page": page, "disputes": disputes(page), "facets": list(facets), "property": property}
    return render(request, "ingest/records/conflicts.html", context)


@requires(Role.VIEWER)
@indexed
def duplicates(request: HttpRequest) -> HttpResponse:
    page = page_of(request, Lookalike.objects.all(), 15)
    return render(request, "ingest/records/duplicates.html", {"page": page, "groups": comparisons(page)})
