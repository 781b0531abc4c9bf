from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from curation.browser.pictures import MOST_SPOKES, neighbourhood_picture, schema_picture
from curation.records import neighbours
from curation.records.views.index_progress import indexed
from curation.records.views.record import find_record
from ingest.graph.index.totals import count_edges, totals
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.web.redirects import go_back
from mappings.models.schema import Schema


@requires(Role.VIEWER)
@indexed
def overview(request: HttpRequest) -> HttpResponse:
    counted = totals()
    picture, undrawn = schema_picture(Schema.read(), counted)
    context = {
        "totals": counted,
        "types": list(counted.types.items()),
        "nodes": sum(counted.types.values()),
        "edges": sum(each.edges for each in counted.edges),
        "conflicts": counted.conflicts,
        "picture": picture,
        "undrawn": undrawn,
    }
    return render(request, "curation/browser/overview.html", context)


@require_POST
@requires(Role.CURATOR)
def recount(request: HttpRequest) -> HttpResponse:
    count_edges()
    return go_back(request)


@requires(Role.VIEWER)
@indexed
def neighbourhood(request: HttpRequest) -> HttpResponse:
    part, node = find_record(request.GET.get("id", ""))
    picture, complete = neighbourhood_picture(
        part, node, neighbours.neighbourhood(part, node, MOST_SPOKES * 5)
    )
    context = {"node": node, "picture": picture, "complete": complete}
    return render(request, "curation/browser/neighbourhood.html", context)
