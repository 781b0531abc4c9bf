"""The routes about one concept, and the dump."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from pyoxigraph import RdfFormat, parse

from kgportal.db.bulk import batched
from kgportal.web.negotiation import preferred_type
from vocabularies import storage
from vocabularies.alignments import add_matches
from vocabularies.exports import FORMATS, vocabulary_download
from vocabularies.models import Concept
from vocabularies.skos.data import Scheme, primary_language
from vocabularies.skos.writer import write_concept
from vocabularies.skosmos.json_ld import compacted
from vocabularies.skosmos.server.protocol import Call, failure, label_of, route

_TRANSITIVE_LIMIT = 1000
_ENDS = {"broader": ("from_concept", "to_concept"), "narrower": ("to_concept", "from_concept")}
_MEDIA_TYPES = {each.media_types[0]: name for name, each in FORMATS.items()} | {"application/json": "jsonld"}


@route
def label(call: Call) -> dict[str, Any]:
    concept = call.concept()
    body: dict[str, Any] = {"uri": concept.uri, "prefLabel": label_of(concept, call.language)}
    wanted = ("", primary_language(call.language))
    for name in ("altLabel", "hiddenLabel"):
        by_language = concept.details.get(name, {}).items()
        if texts := [text for tag, some in by_language if primary_language(tag) in wanted for text in some]:
            body[name] = texts
    return body


@route
def neighbours(call: Call, relation: str) -> dict[str, Any]:
    concept = call.concept()
    if relation == "related":
        found = call.concepts().filter(uri__in=concept.details.get("related", ()))
    else:
        found = call.concepts().filter(**{"narrower" if relation == "broader" else "broader": concept})
    listed = [{"uri": each.uri, "prefLabel": label_of(each, call.language)} for each in found.order_by("uri")]
    return {"uri": concept.uri, relation: listed}


@route
def transitive(call: Call, relation: str) -> dict[str, Any]:
    """The concept and all that lie above or below it, the nearest first, each once."""
    start, limit = call.concept(), call.number("limit") or _TRANSITIVE_LIMIT
    reached, links = reach(call, start, relation, limit)
    nodes = {
        concept.uri: {"uri": concept.uri, "prefLabel": label_of(concept, call.language)}
        | ({relation: sorted(links[pk])} if pk in links else {})
        for pk, concept in reached.items()
    }
    return {"uri": start.uri, f"{relation}Transitive": nodes}


def reach(
    call: Call, start: Concept, relation: str, limit: int | None = None
) -> tuple[dict[int, Concept], dict[int, list[str]]]:
    """By id: the concepts that a relation leads to, and the URIs that each leads on to."""
    near, far = _ENDS[relation]
    reached, level = {start.pk: start}, [start.pk]
    links: dict[int, list[str]] = defaultdict(list)
    while level:
        batches, level = list(batched(level)), []
        for some in batches:
            pairs = storage.Parent.objects.filter(**{f"{near}__in": some})
            seen = call.concepts().filter(pk__in=pairs.values(far)).in_bulk()
            for source, target in pairs.order_by(far).values_list(near, far):
                if target in seen:
                    links[source].append(seen[target].uri)
                    if target not in reached and (limit is None or len(reached) < limit):
                        reached[target] = seen[target]
                        level.append(target)
    return reached, links


@route
def data(call: Call) -> HttpResponseBase:
    # An unescaped plus sign arrives as a space.
    asked = call.text("format").replace(" ", "+") or preferred_type(call.request, _MEDIA_TYPES)
    if asked not in _MEDIA_TYPES:
        return failure(406, f"Unsupported format. Supported MIME types are: {' '.join(_MEDIA_TYPES)}")
    format = _MEDIA_TYPES[asked]
    if call.within and not call.text("uri"):
        return vocabulary_download(call.vocabulary, format, candidates=call.candidates)
    concept, seen = call.concept(), call.concepts()
    own = concept.vocabulary
    ids = [concept.pk, *concept.broader.values_list("pk", flat=True)]
    concepts = storage.load(seen.filter(pk__in=ids)) | storage.load(seen.filter(broader=concept))
    concepts |= storage.load(seen.filter(vocabulary=own, uri__in=concept.details.get("related", ())))
    subject = concepts[concept.uri]
    add_matches({concept.uri: subject})
    concepts[concept.uri] = replace(subject, broader=[uri for uri in subject.broader if uri in concepts])
    scheme = Scheme(own.scheme_uri(), own.title, own.description, own.licence, concepts)
    if format == "jsonld":
        quads = parse(write_concept(scheme, concept.uri, RdfFormat.N_TRIPLES.media_type), RdfFormat.N_TRIPLES)
        return JsonResponse(compacted(quads), content_type=f"{asked}; charset=utf-8")
    body = write_concept(scheme, concept.uri, FORMATS[format].media_types[0])
    return HttpResponse(body, content_type=f"{asked}; charset=utf-8")
