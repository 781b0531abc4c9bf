"""The RDF syntaxes, by the names, endings and media types that stand for them."""

from typing import NamedTuple

from pyoxigraph import RdfFormat

from kgportal.errors import PortalError


class Format(NamedTuple):
    name: str
    title: str
    syntax: RdfFormat
    suffixes: tuple[str, ...]
    media_types: tuple[str, ...]


TURTLE = Format(
    "turtle", "Turtle", RdfFormat.TURTLE, (".ttl", ".turtle"), ("text/turtle", "application/x-turtle")
)
JSON_LD = Format(
    "jsonld", "JSON-LD", RdfFormat.JSON_LD, (".jsonld", ".json"), ("application/ld+json", "application/json")
)
N_TRIPLES = Format("ntriples", "N-Triples", RdfFormat.N_TRIPLES, (".nt",), ("application/n-triples",))
N_QUADS = Format("nquads", "N-Quads", RdfFormat.N_QUADS, (".nq",), ("application/n-quads",))
TRIG = Format("trig", "TriG", RdfFormat.TRIG, (".trig",), ("application/trig",))
RDF_XML = Format(
    "rdfxml",
    "RDF/XML",
    RdfFormat.RDF_XML,
    (".rdf", ".owl", ".xml"),
    ("application/rdf+xml", "application/xml", "text/xml"),
)
FORMATS = {format.name: format for format in (TURTLE, JSON_LD, N_TRIPLES, N_QUADS, TRIG, RDF_XML)}
SUFFIXES = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
MEDIA_TYPES = {media_type: format for format in FORMATS.values() for media_type in format.media_types}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise PortalError(f"'{name}' is not an RDF format. Choose one of {', '.join(FORMATS)}.")
    return FORMATS[name]
