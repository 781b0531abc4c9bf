"""The individuals of an RDF file as objects, whose keys are the local names of their properties."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from ingest.readers.objects import Numeral
from kgportal.errors import PortalError
from kgportal.formats.json_paths import LinkedText, spelling_of

MAX_NESTED_VALUES = 100_000
"""What one individual may gather through blank nodes, which can be shared along very many paths."""

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SCHEMA_LANGUAGES = (_RDF, _OWL, "http://www.w3.org/2000/01/rdf-schema#")
_ANY_INDIVIDUAL = (f"{_OWL}NamedIndividual", f"{_OWL}Thing")
_TYPE, _FIRST, _REST = (f"{_RDF}{name}" for name in ("type", "first", "rest"))
_NIL = NamedNode(f"{_RDF}nil")
_NUMERIC = re.compile(
    r"http://www\.w3\.org/2001/XMLSchema#(?i:decimal|double|float|\w*(integer|int|long|short|byte))"
)
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_MEMBER = re.compile(re.escape(_RDF) + "_([0-9]{1,9})")
_MOST_LINKS = 20

Descriptions = dict[Any, dict[str, dict[Any, None]]]
"""Each subject's predicates, and their objects in the order of the file."""


@lru_cache(maxsize=1024)
def local_name(iri: str) -> str:
    return re.split("[#/:]", iri.rstrip("#/"))[-1]


def is_number(text: str, datatype: str) -> bool:
    """Whether a literal is a valid number, rather than a text with a numeric datatype."""
    return bool(_NUMERIC.fullmatch(datatype) and _NUMBER.fullmatch(text))


class Individuals:
    def __init__(
        self, quads: Iterable[Quad], namespaces: Mapping[str, str], columns: Collection[str]
    ) -> None:
        """`columns` are those that the mapping reads."""
        self._namespaces = namespaces
        self._about: Descriptions = {}
        self._resources: dict[NamedNode, _Resource] = {}
        self._described: dict[Any, dict[str, Any]] = {}
        self._gathered = 0
        self._members_by_number = any(re.search(r"\._[0-9]", column) for column in columns)
        """Whether the mapping names a container's members one by one, as in `authors._1`."""
        self.linked_values = _LinkedValues(columns)
        for quad in quads:
            self._about.setdefault(quad.subject, {}).setdefault(quad.predicate.value, {})[quad.object] = None

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for subject, properties in self._about.items():
            types = [term.value for term in properties.get(_TYPE, ()) if isinstance(term, NamedNode)]
            if any(each in _ANY_INDIVIDUAL or not each.startswith(_SCHEMA_LANGUAGES) for each in types):
                rows.append(self.description(subject))
        return rows

    def description(self, subject: Any) -> dict[str, Any]:
        if subject not in self._described:
            self._gathered = 0
            self._described[subject] = self._describe(subject, {subject})
        return self._described[subject]

    def _describe(self, subject: Any, above: set[Any]) -> dict[str, Any]:
        row: dict[str, list[Any]] = {}
        for predicate, terms in self._about.get(subject, {}).items():
            keys = [local_name(predicate)]
            keys += [f"{p}:{keys[0]}" for p, uri in self._namespaces.items() if predicate == uri + keys[0]]
            for term in terms:
                if predicate == _TYPE and isinstance(term, NamedNode):
                    if term.value in _ANY_INDIVIDUAL:
                        continue
                    row.setdefault("type_name", []).append(local_name(term.value))
                tagged = [f"{key}@{term.language}" for key in keys] if getattr(term, "language", None) else []
                value = self._value(term, above)
                for key in keys + tagged:
                    row.setdefault(key, []).append(value)
        own = (
            {"iri": subject.value, "local_name": local_name(subject.value)}
            if isinstance(subject, NamedNode)
            else {}
        )
        return own | {key: v[0] if len(v) == 1 else v for key, v in row.items() if key not in own}

    def _value(self, term: Any, above: set[Any]) -> Any:
        self._gathered += len(above) > 1
        if self._gathered > MAX_NESTED_VALUES:
            raise PortalError("Blank nodes are too entangled to read as rows. Use read.query.")
        if term == _NIL or (isinstance(term, BlankNode) and term in above):
            return None
        if isinstance(term, NamedNode):
            if term not in self._resources:
                self._resources[term] = _Resource(term.value)
                self._resources[term].individuals = self
            return self._resources[term]
        if isinstance(term, Literal):
            return Numeral(term.value) if is_number(term.value, term.datatype.value) else term.value
        if not isinstance(term, BlankNode):
            return str(term)
        if not self._members_by_number and (members := _members(self._about.get(term, {}))):
            return [self._value(member, above | {term}) for member in members]
        if _FIRST not in self._about.get(term, {}):
            return self._describe(term, above | {term})
        items, above = [], set(above)
        while term not in above and (cell := self._about.get(term)):
            above.add(term)
            items += [self._value(item, above) for item in cell.get(_FIRST, ())]
            term = next(iter(cell.get(_REST, ())), _NIL)
        return items


def _members(properties: Mapping[str, Iterable[Any]]) -> list[Any]:
    """What an `rdf:Seq`, `rdf:Bag` or `rdf:Alt` holds, in order."""
    numbered = {
        int(found[1]): terms for key, terms in properties.items() if (found := _MEMBER.fullmatch(key))
    }
    return [term for number in sorted(numbered) for term in numbered[number]]


class _Resource(LinkedText):
    """An IRI, and what the file says of it."""

    individuals: Individuals

    def properties(self) -> dict[str, Any]:
        return self.individuals.description(NamedNode(self))

    def __repr__(self) -> str:
        # A run tells by a row's repr whether it has changed.
        return f"<{self}>{self.individuals.linked_values.digest(self)}"


# JMESPath's functions tell a value's type by the name of its class.
_Resource.__name__ = "str"


class _LinkedValues:
    """What some columns could read by following an IRI. It errs towards more."""

    def __init__(self, columns: Collection[str]) -> None:
        self._text = spelling_of(" ".join(columns))
        steps = sorted(len(re.findall(r"[.|&?]", column)) for column in columns)
        # A column of a `for_each` item goes on from where the loop's own column ends.
        self._links = min(sum(steps[-2:]), _MOST_LINKS)
        self._digests: dict[tuple[str, int], str] = {}

    def digest(self, resource: LinkedText) -> str:
        return self._digest(resource, self._links)

    def _digest(self, resource: LinkedText, links: int) -> str:
        if not links:
            return ""
        if (resource, links) not in self._digests:
            named = {
                key: value
                for key, value in resource.properties().items()
                if "*" in self._text or spelling_of(key) in self._text
            }
            text = repr(self._followed(named, links - 1))
            self._digests[resource, links] = blake2b(text.encode(), digest_size=8).hexdigest()
        return self._digests[resource, links]

    def _followed(self, value: Any, links: int) -> Any:
        if isinstance(value, LinkedText):
            return str(value), self._digest(value, links)
        if isinstance(value, dict):
            return {key: self._followed(inner, links) for key, inner in value.items()}
        return [self._followed(item, links) for item in value] if isinstance(value, list) else value
