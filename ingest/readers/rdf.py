"""RDF and OWL: each individual as a record, or the rows of a SPARQL SELECT."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from ingest.readers.base import Reader, Reading
from ingest.readers.objects import object_batches, select
from kgportal.errors import PortalError
from kgportal.formats.rdf.parser import RdfParser
from kgportal.formats.rdf.syntaxes import announced_format
from kgportal.formats.text import SOURCE_SETTING

MAX_NESTED_VALUES = 100_000
"""What one individual may gather through blank nodes, which can be shared along very many paths."""

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SCHEMA_LANGUAGES = (_RDF, _OWL, "http://www.w3.org/2000/01/rdf-schema#")
_ANY_INDIVIDUAL = (f"{_OWL}NamedIndividual", f"{_OWL}Thing")
_TYPE, _FIRST, _REST = (f"{_RDF}{name}" for name in ("type", "first", "rest"))
_NIL = NamedNode(f"{_RDF}nil")
_BASE = "file:///"

Descriptions = dict[Any, dict[str, dict[Any, None]]]
"""Each subject's predicates, and their objects in the order of the file."""


class RdfReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        parser = RdfParser(stream, announced_format(name), _BASE, self.spec.encoding, SOURCE_SETTING)
        quads = list(parser.quads())
        if self.spec.query:
            # rdflib is slow to import, and only a query needs it.
            from ingest.readers.sparql import query_batches

            yield from query_batches(name, quads, self.spec.query, self.spec.namespaces)
        else:
            individuals = _Individuals(quads, self.spec.namespaces).records()
            yield from object_batches(name, select(individuals, self.spec.records))


def local_name(iri: str) -> str:
    return re.split("[#/:]", iri.rstrip("#/"))[-1]


class _Individuals:
    def __init__(self, quads: list[Quad], namespaces: Mapping[str, str]) -> None:
        self._namespaces = namespaces
        self._about: Descriptions = {}
        self._nested = {quad.object for quad in quads if isinstance(quad.object, BlankNode)}
        self._gathered = 0
        for quad in quads:
            self._about.setdefault(quad.subject, {}).setdefault(quad.predicate.value, {})[quad.object] = None

    def records(self) -> list[dict[str, Any]]:
        records = []
        for subject, properties in self._about.items():
            types = [term.value for term in properties.get(_TYPE, ()) if isinstance(term, NamedNode)]
            is_individual = any(t in _ANY_INDIVIDUAL or not t.startswith(_SCHEMA_LANGUAGES) for t in types)
            if is_individual and subject not in self._nested:
                self._gathered = 0
                records.append(self._describe(subject, {subject}))
        return records

    def _describe(self, subject: Any, above: set[Any]) -> dict[str, Any]:
        record: dict[str, list[Any]] = {}
        for predicate, terms in self._about.get(subject, {}).items():
            keys = [local_name(predicate)]
            keys += [f"{p}:{keys[0]}" for p, uri in self._namespaces.items() if predicate == uri + keys[0]]
            for term in terms:
                if predicate == _TYPE and isinstance(term, NamedNode):
                    if term.value in _ANY_INDIVIDUAL:
                        continue
                    record.setdefault("type_name", []).append(local_name(term.value))
                tagged = [f"{key}@{term.language}" for key in keys] if getattr(term, "language", None) else []
                value = self._value(term, above)
                for key in keys + tagged:
                    record.setdefault(key, []).append(value)
        own = (
            {"iri": subject.value, "local_name": local_name(subject.value)}
            if isinstance(subject, NamedNode)
            else {}
        )
        return own | {key: v[0] if len(v) == 1 else v for key, v in record.items() if key not in own}

    def _value(self, term: Any, above: set[Any]) -> Any:
        self._gathered += len(above) > 1
        if self._gathered > MAX_NESTED_VALUES:
            raise PortalError("Blank nodes are too entangled to read as records. Use read.query.")
        if term == _NIL or (isinstance(term, BlankNode) and term in above):
            return None
        if isinstance(term, NamedNode | Literal):
            return term.value
        if not isinstance(term, BlankNode):
            return str(term)
        if _FIRST not in self._about.get(term, {}):
            return self._describe(term, above | {term})
        items, above = [], set(above)
        while term not in above and (cell := self._about.get(term)):
            above.add(term)
            items += [self._value(item, above) for item in cell.get(_FIRST, ())]
            term = next(iter(cell.get(_REST, ())), _NIL)
        return items
