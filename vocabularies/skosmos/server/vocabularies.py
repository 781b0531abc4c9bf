"""The routes about vocabularies as a whole."""

from typing import Any

from django.db.models import Count, Q
from django.http import Http404

from vocabularies.hierarchy import top_concepts
from vocabularies.models import MatchKey, Vocabulary
from vocabularies.skos.data import KGPORTAL, SKOS, primary_language
from vocabularies.skosmos.server.protocol import DEFAULT_LANGUAGE, Call, label_of, notation_of, route


@route
def vocabularies(call: Call) -> dict[str, Any]:
    call.required("lang")
    every = Vocabulary.objects.all()
    return {"vocabularies": [{"uri": each.code, "id": each.code, "title": str(each)} for each in every]}


@route
def vocabulary(call: Call) -> dict[str, Any]:
    own = call.vocabulary
    labels = MatchKey.objects.filter(concept__vocabulary=own, kind=MatchKey.Kind.PREFERRED)
    tags = labels.exclude(language="").values_list("language", flat=True).distinct()
    languages = sorted({primary_language(tag) for tag in tags}) or [DEFAULT_LANGUAGE]
    scheme = {"uri": own.scheme_uri(), "type": "skos:ConceptScheme"}
    return {
        "id": own.code,
        "title": str(own),
        "defaultLanguage": DEFAULT_LANGUAGE if DEFAULT_LANGUAGE in languages else languages[0],
        "languages": languages,
        "conceptschemes": [scheme | dict.fromkeys(("label", "prefLabel", "title"), str(own))],
    }


@route
def statistics(call: Call) -> dict[str, Any]:
    counts = call.concepts().aggregate(
        count=Count("pk"), deprecatedCount=Count("pk", filter=Q(deprecated=True))
    )
    return {
        "id": call.vocabulary.code,
        "title": str(call.vocabulary),
        "concepts": {"class": SKOS + "Concept", "label": "Concept", **counts},
        "subTypes": [],
    }


@route
def types(call: Call) -> dict[str, Any]:
    if call.within is None:
        call.required("lang")
    candidate = {"uri": KGPORTAL + "Candidate", "label": "Candidate", "superclass": SKOS + "Concept"}
    return {
        "types": [{"uri": SKOS + "Concept", "label": "Concept"}, *([candidate] if call.candidates else [])]
    }


@route
def groups(call: Call) -> dict[str, Any]:
    """The portal keeps no collections."""
    return {"groups": []}


@route
def unserved(call: Call, name: str) -> dict[str, Any]:
    raise Http404(f"The route '{name}' is not served.")


@route
def top(call: Call) -> dict[str, Any]:
    own = call.vocabulary
    scheme = own.scheme_uri()
    concepts = list(top_concepts(own)) if call.text("scheme") in ("", scheme) else []
    if call.candidates and call.text("scheme") in ("", scheme):
        concepts += call.concepts().awaiting().order_by("key")
    return {
        "uri": scheme,
        "topconcepts": [
            {
                "uri": concept.uri,
                "label": label_of(concept, call.language),
                "topConceptOf": scheme,
                "hasChildren": getattr(concept, "has_narrower", False),
                **notation_of(concept),
            }
            for concept in concepts
        ],
    }
