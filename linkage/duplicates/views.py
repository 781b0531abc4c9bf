from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from linkage.duplicates.search import waiting


@require_safe
def review(request: HttpRequest) -> HttpResponse:
    return redirect("curation:sheet", "duplicates")


@require_safe
def count(request: HttpRequest) -> HttpResponse:
    """A tile for the page of the graph, which is fetched after that shows."""
    return render(request, "linkage/duplicates/count.html", {"duplicates": waiting()})
