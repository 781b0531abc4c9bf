from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from curation.models import CheckedLink, SavedView
from curation.records.views.index_progress import indexed, wait_for_index
from curation.table import saved
from curation.table.cells import SHOWN, cell
from curation.table.downloads import table_download
from curation.table.facets import Facet, facet, quality_facet
from curation.table.filters import SOURCE, TYPE, RangeError
from curation.table.layout import Heading, Layout
from curation.table.rows import Row
from curation.table.subsets import Subset
from ingest.graph.index.upkeep import catch_up
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from kgportal.web.pagination import page_of
from mappings.models import Property

MOST_OPTIONS = 100


@require_safe
@requires(Role.VIEWER)
@indexed
def records(request: HttpRequest) -> HttpResponse:
    try:
        layout, user = Layout(request.GET), user_of(request)
    except RangeError as error:
        messages.error(request, str(error))
        (rest := request.GET.copy()).pop(error.key)
        return redirect(f"{request.path}?{rest.urlencode()}")
    selection, filter = layout.selection, layout.filter
    page = page_of(request, range(selection.count()))
    rows = layout.rows.begin(slice(max(page.start_index() - 1, 0), page.end_index()))
    fixed = [facet(selection, TYPE, limit=12), facet(selection, SOURCE), quality_facet(selection)]
    facets = [each for each in fixed if each.options] + [
        facet(selection, name) for name in layout.open_facets
    ]
    page.object_list, headings = rows(), layout.headings[1:]
    dead = _dead_links(list(page), headings)
    context = {
        "layout": layout,
        "page": page,
        "rows": [(row, [cell(each.kind, row.cells[each.name], dead) for each in headings]) for row in page],
        "facets": [_shown(layout, each) for each in facets],
        "is_empty": not selection.arrays.standing.any(),
        "q": filter.get("q"),
        "parameters": [*filter.pairs, *layout.pairs()],
        "hidden": filter.get("hidden"),
        "hidden_count": Subset(selection.arrays.hidden).size,
        "saved": [(view, saved.may_delete(user, view)) for view in SavedView.objects.all()],
    }
    return render(request, "curation/table/records.html", context)


@require_safe
@requires(Role.VIEWER)
@indexed
def options(request: HttpRequest) -> HttpResponse:
    """More of a facet's options, or those that a search finds."""
    layout, search = Layout(request.GET), request.GET.get("find", "").strip()
    found = facet(layout.selection, request.GET.get("of", TYPE), search, MOST_OPTIONS)
    return render(request, "curation/table/options.html", {"layout": layout, "facet": found, "whole": True})


@require_safe
@requires(Role.VIEWER)
def download(request: HttpRequest, format: str) -> HttpResponseBase:
    return wait_for_index(request) or table_download(Layout(request.GET).rows, format)


@require_POST
@requires(Role.CURATOR)
def save(request: HttpRequest) -> HttpResponse:
    catch_up()
    view = saved.save_view(user_of(request), request.POST.get("name", ""), request.POST.get("query", ""))
    messages.success(request, f"Saved the view “{view}”.")
    return redirect(view)


@require_POST
@requires(Role.CURATOR)
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    saved.delete_view(user_of(request), view := get_object_or_404(SavedView, pk=pk))
    messages.success(request, f"Deleted the view “{view}”.")
    return redirect(f"{reverse('curation:records')}?{request.POST.get('query', '')}")


def _shown(layout: Layout, facet: Facet) -> dict[str, Any]:
    name, filter = facet.name, layout.filter
    closable = name in layout.open_facets and name not in layout.filtered
    return {
        "facet": facet,
        "close": closable and layout.query(facet=[each for each in layout.open_facets if each != name]),
        "ends": {f"{end}.{name}": filter.get(f"{end}.{name}") for end in ("min", "max")},
    }


def _dead_links(rows: list[Row], headings: list[Heading]) -> set[str]:
    names = [each.name for each in headings if each.kind == Property.Kind.URL]
    urls = (str(url) for row in rows for name in names for url in row.cells[name][:SHOWN])
    return CheckedLink.objects.dead_among(urls)
