from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from curation.records.search import Search, concepts_named
from curation.records.views.index_progress import indexed
from curation.records.views.record import edges_of_concept
from ingest.graph.links import record_url
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.web.pagination import page_of
from vocabularies.models import Concept

CONCEPT_FACETS = 12


@requires(Role.VIEWER)
@indexed
def records(request: HttpRequest) -> HttpResponse:
    asked = {name: request.GET.get(name, "") for name in ("q", "source", "type")}
    concepts, hidden = concepts_named(request.GET.getlist("concept")), bool(request.GET.get("hidden"))
    search = Search(asked["q"], asked["source"], asked["type"], concepts, hidden)
    page = page_of(request, search)
    chosen = [concept.uri for concept in concepts]
    common = dict.fromkeys(concepts) | dict(search.common_concepts(CONCEPT_FACETS))
    types, sources = search.facets()
    for name, facet in (("type", types), ("source", sources)):
        if asked[name]:
            facet.setdefault(asked[name], 0)
    context = {
        "page": page,
        "rows": _rows(search, page),
        "search": search,
        "asked": asked,
        "chosen": chosen,
        "hidden": hidden,
        "hidden_count": search.graph.counts.hidden,
        "types": list(types.items()),
        "sources": list(sources.items()),
        "concepts": [(each, count, sorted({*chosen} ^ {each.uri})) for each, count in common.items()],
    }
    return render(request, "curation/records/list.html", context)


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
