"""What the public pages tell search engines, as JSON-LD in schema.org's terms."""

import re
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest
from django.urls import reverse

from exchange.triples.translator import Translator
from publishing.models import PublicSite, Release
from publishing.public.addresses import concept_address, record_address
from publishing.public.shown import ShownRecord
from vocabularies.models import Concept, Vocabulary

Json = dict[str, Any]

CONTEXT = {"@context": "https://schema.org"}
_TYPES = {
    **{name.lower(): name for name in ("Person", "Organization", "Dataset", "Course", "Event", "Place")},
    **{name.lower(): name for name in ("Book", "Article", "Product", "Service", "Gene", "Taxon")},
    **{"organisation": "Organization", "publication": "CreativeWork", "paper": "ScholarlyArticle"},
    **{"tool": "SoftwareApplication", "software": "SoftwareApplication", "lesson": "LearningResource"},
}
_PROPERTIES = {
    **{name: name for name in ("description", "abstract", "author", "creator", "publisher", "version")},
    **{"summary": "description", "keyword": "keywords", "language": "inLanguage", "doi": "identifier"},
    **{"licence": "license", "license": "license", "url": "sameAs", "homepage": "sameAs"},
}
"""What a type or a property goes by if it declares no IRI of schema.org."""


def catalogue(request: HttpRequest, site: PublicSite) -> Json:
    search = request.build_absolute_uri(reverse("publishing:public-records"))
    return _filled(
        CONTEXT
        | {
            "@type": "DataCatalog",
            "name": str(site),
            "description": site.description,
            "license": site.licence,
        }
        | {
            "url": request.build_absolute_uri(reverse("publishing:public")),
            "publisher": _organisation(site.publisher),
            "potentialAction": {
                "@type": "SearchAction",
                "target": f"{search}?q={{words}}",
                "query-input": "required name=words",
            },
        }
    )


def record(request: HttpRequest, shown: ShownRecord, rdf: Translator) -> Json:
    lineage = rdf.schema.lineage[shown.type]
    types = [_own(rdf.types[name].value) or _TYPES.get(name.lower()) for name in lineage]
    said: dict[str, list[Any]] = {}

    def add(name: str, iri: str, values: list[Any]) -> None:
        said.setdefault(_own(iri) or _PROPERTIES.get(name.lower(), iri), []).extend(values)

    for property, texts in shown.values:
        add(property.name, rdf.properties[property.name].value, texts)
    for property, concepts in shown.concepts:
        add(property.name, rdf.properties[property.name].value, [_term(each) for each in concepts])
    for name, others in shown.edges.outgoing.items():
        ends = [{"@id": rdf.iris.node(each.id).value, "name": each.name} for each in others]
        add(name, rdf.relations[name].value, ends)
    said.setdefault("sameAs", []).extend(rdf.iris.node(id).value for id in shown.merged)
    return _filled(
        CONTEXT
        | {"@id": rdf.iris.node(shown.id).value, "@type": next(filter(None, types), "Thing")}
        | {"additionalType": rdf.types[shown.type].value, "name": shown.name}
        | {"mainEntityOfPage": request.build_absolute_uri(record_address(shown.id))}
        | {key: values[0] if len(values) == 1 else values for key, values in said.items()}
    )


def concept(request: HttpRequest, concept: Concept) -> Json:
    return _filled(
        CONTEXT
        | _term(concept)
        | {"description": concept.definition, "termCode": concept.code}
        | {"inDefinedTermSet": _term_set(concept.vocabulary)}
        | {"mainEntityOfPage": request.build_absolute_uri(concept_address(concept.uri))}
    )


def vocabulary(vocabulary: Vocabulary) -> Json:
    return _filled(
        CONTEXT
        | _term_set(vocabulary)
        | {"description": vocabulary.description, "license": vocabulary.licence}
    )


def release(request: HttpRequest, release: Release) -> Json:
    address = request.build_absolute_uri(reverse("publishing:public-release", args=[release.name]))
    files = [
        {"@type": "DataDownload", "name": each.title, "contentUrl": address + quote(each.name)}
        | {"encodingFormat": each.media_type, "contentSize": f"{each.size} B", "sha256": each.sha256}
        for each in release.copy.listing
    ]
    return _filled(
        CONTEXT
        | {"@type": "Dataset", "url": address, "name": release.title, "version": release.name}
        | {"description": release.description or release.citation, "license": release.licence_url}
        | {"publisher": _organisation(release.publisher), "datePublished": f"{release.issued:%Y-%m-%d}"}
        | {"distribution": files}
    )


def _organisation(name: str) -> Json | None:
    return {"@type": "Organization", "name": name} if name else None


def _term(concept: Concept) -> Json:
    return {"@type": "DefinedTerm", "@id": concept.uri, "name": concept.label}


def _term_set(vocabulary: Vocabulary) -> Json:
    return {"@type": "DefinedTermSet", "@id": vocabulary.scheme_uri(), "name": str(vocabulary)}


def _own(iri: str) -> str:
    """The name of a term of schema.org. Empty for any other IRI."""
    return found[1] if (found := re.fullmatch(r"https?://schema\.org/(\w+)", iri)) else ""


def _filled(data: Json) -> Json:
    return {key: value for key, value in data.items() if value}
