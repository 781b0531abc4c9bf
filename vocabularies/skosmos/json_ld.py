"""JSON-LD in the compacted shape that Skosmos gives, which clients read as plain JSON."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pyoxigraph import Literal, Quad

from vocabularies.skos.data import DCT, KGPORTAL, LABELS, MATCHES, OWL, RDF, RDFS, SKOS, XSD

_PREFIXES = {"skos": SKOS, "rdfs": RDFS, "owl": OWL, "dct": DCT, "kgportal": KGPORTAL}
_KEYWORDS = {"uri": "@id", "type": "@type", "lang": "@language", "value": "@value", "graph": "@graph"}
_TERMS = {SKOS + name: name for name in (*LABELS, "broader", "narrower", "related", "inScheme", *MATCHES)}


def compacted(quads: Iterable[Quad]) -> dict[str, Any]:
    """A property with one value has that value, and one with several a list."""
    nodes: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for subject, predicate, term, _ in quads:
        said = nodes[subject.value]
        if predicate.value == RDF + "type":
            said["type"].append(_prefixed(term.value))
        else:
            said[_TERMS.get(predicate.value) or _prefixed(predicate.value)].append(_value(term))
    graph = [
        {"uri": uri} | {name: values[0] if len(values) == 1 else values for name, values in said.items()}
        for uri, said in nodes.items()
    ]
    terms = {name: _prefixed(iri) for iri, name in _TERMS.items()}
    return {"@context": _PREFIXES | _KEYWORDS | terms, "graph": graph}


def _prefixed(iri: str) -> str:
    fitting = (
        f"{name}:{iri.removeprefix(start)}" for name, start in _PREFIXES.items() if iri.startswith(start)
    )
    return next(fitting, iri)


def _value(term: Any) -> str | dict[str, str]:
    if not isinstance(term, Literal):
        return {"uri": term.value}
    if term.language:
        return {"lang": term.language, "value": term.value}
    return (
        term.value
        if term.datatype.value == XSD + "string"
        else {"type": term.datatype.value, "value": term.value}
    )
