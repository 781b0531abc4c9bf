from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from curation.records.search import Search
from curation.records.views.index_progress import indexed
from curation.records.views.record import edges_of_concept
from ingest.graph.links import record_url
from kgportal.accounts.roles import requires
from kgportal.models import Role
from vocabularies.models import Concept


@requires(Role.VIEWER)
@indexed
def concept_records(request: HttpRequest, pk: int) -> HttpResponse:
    """A fragment of a concept's page."""
    concept = get_object_or_404(Concept, pk=pk)
    search = Search(concepts=[concept])
    context = {"concept": concept, "count": search.count(), "rows": _rows(search, search[0:10])}
    context |= edges_of_concept(request, concept)
    return render(request, "curation/records/of_concept.html", context)


@requires(Role.CURATOR)
@indexed
def choices(request: HttpRequest) -> HttpResponse:
    """Records to merge another with."""
    q = request.GET.get("q", "").strip()
    entries = [each for each in Search(q)[0:8] if each.node != request.GET.get("besides")] if q else []
    return render(request, "curation/records/choices.html", {"q": q, "entries": entries})


def _rows(search: Search, entries: Any) -> list[tuple[Any, ...]]:
    return [(each, record_url(each.node), search.sources_of(each)) for each in entries]
