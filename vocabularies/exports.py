"""Exporting a vocabulary as SKOS."""

from typing import NamedTuple

from django.http import HttpResponseBase

from kgportal.errors import PortalError
from kgportal.web.downloads import download
from vocabularies import storage
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos.data import Scheme


class SkosFormat(NamedTuple):
    title: str
    media_type: str
    suffix: str


FORMATS = {
    "turtle": SkosFormat("Turtle", "text/turtle", ".ttl"),
    "rdfxml": SkosFormat("RDF/XML", "application/rdf+xml", ".rdf"),
    "jsonld": SkosFormat("JSON-LD", "application/ld+json", ".jsonld"),
}


def export_skos(
    vocabulary: Vocabulary, format: str, *, candidates: bool = True, archive: bool = False
) -> bytes:
    """The listed concepts. An archive also holds removed concepts and unused candidates."""
    from vocabularies.skos.writer import write_skos

    if format not in FORMATS:
        raise PortalError(f"'{format}' is not a SKOS format. Choose one of {', '.join(FORMATS)}.")
    scheme = scheme_of(vocabulary, candidates=candidates, archive=archive)
    return write_skos(scheme, FORMATS[format].media_type, archive=archive)


def skos_download(vocabulary: Vocabulary, format: str, *, candidates: bool) -> HttpResponseBase:
    data = export_skos(vocabulary, format, candidates=candidates)
    return download(data, vocabulary.code + FORMATS[format].suffix, FORMATS[format].media_type)


def scheme_of(vocabulary: Vocabulary, *, candidates: bool = True, archive: bool = False) -> Scheme:
    rows = Concept.objects.filter(vocabulary=vocabulary)
    if not archive:
        rows = rows.listed()
    if not candidates:
        rows = rows.exclude(status=Concept.Status.CANDIDATE)
    concepts = storage.load(rows)
    for concept in concepts.values():
        concept.broader = [uri for uri in concept.broader if uri in concepts]
    uri = vocabulary.scheme or vocabulary.own_namespace()
    return Scheme(uri, vocabulary.title, vocabulary.description, vocabulary.licence, concepts)
