"""From a scheme and its concepts to a SKOS file, in a stable order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from vocabularies.skos.data import (
    CANDIDATE,
    DCT,
    IDENTIFIERS,
    KGPORTAL,
    LINKS,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    REMOVED,
    SKOS,
    TEXTS,
    ConceptData,
    Scheme,
    code_of,
)

_PREFIXES = {"skos": SKOS, "dct": DCT, "owl": OWL, "oboInOwl": OBO_IN_OWL, "kgportal": KGPORTAL}
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_TRUE = Literal(True)
_SKETCH = (RDF + "type", SKOS + "prefLabel")

_Said = Iterator[tuple[str, NamedNode | Literal]]


def write_skos(scheme: Scheme, media_type: str, *, archive: bool = False) -> bytes:
    """An archive also says what only another kgportal needs to know."""
    return _written(_triples(scheme, archive), media_type)


def write_concept(scheme: Scheme, uri: str, media_type: str) -> bytes:
    """All about one concept, and the preferred labels of the scheme's others."""
    home = NamedNode(scheme.uri)
    children = sorted(other for other, concept in scheme.concepts.items() if uri in concept.broader)
    triples = [*_about(NamedNode(uri), _concept(scheme.concepts[uri], home, children, False))]
    for other in sorted(scheme.concepts.keys() - {uri}):
        said = _concept(scheme.concepts[other], home, [], False)
        triples += _about(NamedNode(other), (each for each in said if each[0] in _SKETCH))
    return _written([*triples, *_about(home, _scheme(scheme, [], False))], media_type)


def _written(triples: Iterable[Triple], media_type: str) -> bytes:
    syntax = RdfFormat.from_media_type(media_type)
    data = serialize(triples, format=syntax, prefixes=_PREFIXES) or b""
    return _NOT_IN_XML.sub(b" ", data) if syntax == RdfFormat.RDF_XML else data


def _triples(scheme: Scheme, archive: bool) -> Iterator[Triple]:
    concepts = [scheme.concepts[uri] for uri in sorted(scheme.concepts)]
    children = defaultdict(list)
    for concept in concepts:
        for parent in concept.broader:
            children[parent].append(concept.uri)
    home = NamedNode(scheme.uri)
    yield from _about(home, _scheme(scheme, concepts, archive))
    for concept in concepts:
        yield from _about(NamedNode(concept.uri), _concept(concept, home, children[concept.uri], archive))


def _about(subject: NamedNode, said: _Said) -> Iterator[Triple]:
    return (Triple(subject, NamedNode(predicate), term) for predicate, term in said)


def _scheme(scheme: Scheme, concepts: list[ConceptData], archive: bool) -> _Said:
    yield RDF + "type", NamedNode(SKOS + "ConceptScheme")
    if scheme.title:
        yield DCT + "title", Literal(scheme.title)
    if scheme.title or not archive:
        yield RDFS + "label", Literal(scheme.title or code_of(scheme.uri))  # Skosify asks for a label.
    if scheme.description:
        yield DCT + "description", Literal(scheme.description)
    if scheme.licence:
        yield DCT + "license", _link(scheme.licence)
    if archive:
        yield KGPORTAL + "archive", _TRUE
    for concept in filter(_is_top, concepts):
        yield SKOS + "hasTopConcept", NamedNode(concept.uri)


def _is_top(concept: ConceptData) -> bool:
    return not concept.broader and concept.status != REMOVED


def _concept(concept: ConceptData, scheme: NamedNode, children: list[str], archive: bool) -> _Said:
    details = concept.details
    yield RDF + "type", NamedNode(SKOS + "Concept")
    if concept.has_bare_label:
        yield SKOS + "prefLabel", Literal(concept.label)
    for name, predicate in TEXTS.items():
        for language, texts in sorted(details.get(name, {}).items()):
            yield from ((predicate, Literal(text, language=language or None)) for text in texts)
    for name, predicate in IDENTIFIERS.items():
        yield from ((predicate, Literal(text)) for text in details.get(name, ()))
    yield SKOS + "inScheme", scheme
    if _is_top(concept):
        yield SKOS + "topConceptOf", scheme
    yield from ((SKOS + "broader", _link(uri)) for uri in concept.parents)
    yield from ((SKOS + "narrower", NamedNode(uri)) for uri in children)
    for name, predicate in LINKS.items():
        yield from ((predicate, _link(uri)) for uri in details.get(name, ()))
    if concept.key:
        yield KGPORTAL + "key", Literal(concept.key)
    flags = {
        OWL + "deprecated": concept.deprecated,
        KGPORTAL + "candidate": concept.status == CANDIDATE,
        KGPORTAL + "removed": concept.status == REMOVED,
        KGPORTAL + "addedInPortal": archive and concept.added_in_portal,
    }
    yield from ((predicate, _TRUE) for predicate, holds in flags.items() if holds)


def _link(target: str) -> NamedNode | Literal:
    """A file may have given any text where a URI belongs."""
    try:
        return NamedNode(target)
    except ValueError:
        return Literal(target)
