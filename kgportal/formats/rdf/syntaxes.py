"""The RDF syntaxes, by the names, endings and media types that stand for them."""

from pathlib import PurePath
from typing import NamedTuple

from pyoxigraph import RdfFormat

from kgportal.errors import PortalError


class RdfSyntax(NamedTuple):
    name: str
    title: str
    syntax: RdfFormat
    suffixes: tuple[str, ...]
    media_types: tuple[str, ...]


TURTLE = RdfSyntax(
    "turtle", "Turtle", RdfFormat.TURTLE, (".ttl", ".turtle"), ("text/turtle", "application/x-turtle")
)
JSON_LD = RdfSyntax(
    "jsonld", "JSON-LD", RdfFormat.JSON_LD, (".jsonld", ".json"), ("application/ld+json", "application/json")
)
N_TRIPLES = RdfSyntax("ntriples", "N-Triples", RdfFormat.N_TRIPLES, (".nt",), ("application/n-triples",))
N_QUADS = RdfSyntax("nquads", "N-Quads", RdfFormat.N_QUADS, (".nq",), ("application/n-quads",))
TRIG = RdfSyntax("trig", "TriG", RdfFormat.TRIG, (".trig",), ("application/trig",))
RDF_XML = RdfSyntax(
    "rdfxml",
    "RDF/XML",
    RdfFormat.RDF_XML,
    (".rdf", ".owl", ".xml", ".rdfxml", ".skos"),
    ("application/rdf+xml", "application/xml", "text/xml"),
)
N3 = RdfSyntax("n3", "Notation3", RdfFormat.N3, (".n3",), ("text/n3",))

FORMATS = {format.name: format for format in (TURTLE, JSON_LD, N_TRIPLES, N_QUADS, TRIG, RDF_XML)}
"""Those that are written as well as read."""
SUFFIXES = {suffix: format for format in (*FORMATS.values(), N3) for suffix in format.suffixes}
MEDIA_TYPES = {media_type: format for format in SUFFIXES.values() for media_type in format.media_types}

_GENERIC_SUFFIXES = ("", ".owl", ".skos")
"""Editors give these to files in any syntax."""
_GENERIC_MEDIA_TYPES = ("", "text/plain", "application/octet-stream", "application/x-www-form-urlencoded")
"""Clients send these when nobody chose one."""


def format_named(name: str) -> RdfSyntax:
    if name not in FORMATS:
        raise PortalError(f"'{name}' is not an RDF format. Choose one of {', '.join(FORMATS)}.")
    return FORMATS[name]


def announced_format(name: str, media_type: str = "") -> RdfSyntax | None:
    """What a file's ending stands for, or without an ending its media type. None if they leave it open."""
    suffix = PurePath(name).suffix.lower()
    if not suffix:
        return MEDIA_TYPES.get(media_type)
    return None if suffix in _GENERIC_SUFFIXES else SUFFIXES.get(suffix)


def check_is_rdf(name: str, media_type: str = "") -> None:
    """Refuse a file whose ending or media type stands for something other than RDF."""
    suffix = PurePath(name).suffix.lower()
    if suffix in SUFFIXES or (not suffix and media_type in (*MEDIA_TYPES, *_GENERIC_MEDIA_TYPES)):
        return
    if name:
        raise PortalError(f"{name}: the name does not tell the format. For RDF, use {', '.join(SUFFIXES)}.")
    known = ", ".join(dict.fromkeys(format.media_types[0] for format in SUFFIXES.values()))
    raise PortalError(f"'{media_type}' is not an RDF format. Send one of {known}.")
