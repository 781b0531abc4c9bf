"""Exporting a vocabulary as SKOS or as a spreadsheet."""

from django.http import HttpResponseBase

from kgportal.errors import PortalError
from kgportal.formats.rdf.syntaxes import JSON_LD, RDF_XML, TURTLE
from kgportal.web.downloads import XLSX, download
from vocabularies import storage
from vocabularies.alignments import add_matches
from vocabularies.models import Concept, Vocabulary
from vocabularies.sheets import sheet_download
from vocabularies.skos.data import Scheme
from vocabularies.skos.writer import write_skos

FORMATS = {format.name: format for format in (TURTLE, RDF_XML, JSON_LD)}
SHEETS = {"xlsx": XLSX, "csv": "text/csv"}
MEDIA_TYPES = {name: format.media_types[0] for name, format in FORMATS.items()} | SHEETS


def export_skos(
    vocabulary: Vocabulary, format: str, *, candidates: bool = True, archive: bool = False
) -> bytes:
    """The listed concepts. An archive also holds removed concepts and unused candidates."""
    if format not in FORMATS:
        raise PortalError(f"'{format}' is not a SKOS format. Choose one of {', '.join(FORMATS)}.")
    scheme = scheme_of(vocabulary, candidates=candidates, archive=archive)
    if not archive:  # A project folder has them in its history.
        add_matches(scheme.concepts)
    return write_skos(scheme, FORMATS[format].media_types[0], archive=archive)


def vocabulary_download(vocabulary: Vocabulary, format: str, *, candidates: bool) -> HttpResponseBase:
    if format in SHEETS:
        return sheet_download(vocabulary, format, candidates=candidates)
    data = export_skos(vocabulary, format, candidates=candidates)
    return download(data, vocabulary.code + FORMATS[format].suffixes[0], MEDIA_TYPES[format])


def scheme_of(vocabulary: Vocabulary, *, candidates: bool = True, archive: bool = False) -> Scheme:
    rows = Concept.objects.filter(vocabulary=vocabulary)
    rows = rows.exclude(status=Concept.Status.OFFERED) if archive else rows.listed()
    if not candidates:
        rows = rows.exclude(status=Concept.Status.CANDIDATE)
    concepts = storage.load(rows)
    for concept in concepts.values():
        concept.broader = [uri for uri in concept.broader if uri in concepts]
    return Scheme(
        vocabulary.scheme_uri(), vocabulary.title, vocabulary.description, vocabulary.licence, concepts
    )
