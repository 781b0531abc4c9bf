"""Vocabularies and their concepts. A candidate is not among them."""

from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from curation.table.rows import Rows
from kgportal.web.pagination import page_of
from mappings.models.schema import Schema
from publishing.public import schema_org
from publishing.public.access import page, public_page
from publishing.public.shown import edges_to
from publishing.public.views.records import selected, summary_of
from vocabularies.hierarchy import branches, paths_to, top_concepts
from vocabularies.models import Concept, Vocabulary
from vocabularies.search import search

MOST_HITS = 50
PER_PAGE = 200
RECORDS = 10
_LINKS = {"isReplacedBy": "Replaced by", "exactMatch": "The same as", "closeMatch": "Close to"}


def published() -> QuerySet[Vocabulary]:
    return Vocabulary.objects.filter(pk__in=Concept.objects.active().values("vocabulary"))


@public_page
def vocabularies(request: HttpRequest) -> HttpResponseBase:
    q = request.GET.get("q", "").strip()
    hits = search(q, limit=MOST_HITS, candidates=False)
    return page(request, "vocabularies", vocabularies=published(), q=q, hits=hits)


@public_page
def vocabulary(request: HttpRequest, code: str) -> HttpResponseBase:
    found = get_object_or_404(published(), code=code)
    top = page_of(request, top_concepts(found).filter(deprecated=False), PER_PAGE)
    return page(request, "vocabulary", vocabulary=found, page=top, data=schema_org.vocabulary(found))


def _decided_links(details: dict[str, Any]) -> dict[str, list[str]]:
    """By heading. A candidate's URI would spell its value."""
    named = Concept.objects.filter(uri__in=[uri for name in _LINKS for uri in details.get(name, ())])
    waiting = named.filter(status__in=[Concept.Status.CANDIDATE, Concept.Status.OFFERED])
    left_out = set(waiting.values_list("uri", flat=True))
    links = {
        title: [uri for uri in details.get(name, ()) if uri not in left_out] for name, title in _LINKS.items()
    }
    return {title: uris for title, uris in links.items() if uris}


@public_page
def concept(request: HttpRequest) -> HttpResponseBase:
    found = get_object_or_404(Concept.objects.active(), uri=request.GET.get("uri", ""))
    schema, query = Schema.read().public(), urlencode({"concept": found.uri, "narrower": "true"})
    selection, details = selected(query, schema), found.details
    labels = (
        text for kind in ("prefLabel", "altLabel") for own in details.get(kind, {}).values() for text in own
    )
    return page(
        request,
        "concept",
        concept=found,
        path=next(iter(paths_to([found])[found.pk]), ()),
        labels=[text for text in dict.fromkeys(labels) if text != found.label],
        links=_decided_links(details),
        page=page_of(request, branches(found.narrower.filter(deprecated=False)), PER_PAGE),
        count=selection.count(),
        rows=Rows(selection, columns=summary_of(schema))[0:RECORDS],
        query=query,
        edges=edges_to(found, schema),
        data=schema_org.concept(request, found),
    )
