"""From an ontology to declarations as `project.yaml` has them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from pyoxigraph import NamedNode

from kgportal.errors import PortalError
from kgportal.text import clean
from mappings.ontology.triples import OWL, RDF, RDFS, XSD, Triples

Declarations = dict[str, dict[str, dict[str, Any]]]

_INTEGERS = (
    "integer int long short byte nonNegativeInteger positiveInteger nonPositiveInteger negativeInteger "
    "unsignedLong unsignedInt unsignedShort unsignedByte"
)
_KINDS = {
    f"{XSD}{name}": kind
    for kind, names in {
        "integer": _INTEGERS,
        "number": "decimal float double",
        "boolean": "boolean",
        "date": "date gYear gYearMonth",
        "url": "anyURI",
    }.items()
    for name in names.split()
}
_CLASSES = {f"{OWL}Class", f"{RDFS}Class"}
_RELATIONS = {f"{OWL}{kind}Property" for kind in ("Object", "Symmetric", "Transitive", "InverseFunctional")}
_PROPERTIES = {f"{OWL}DatatypeProperty", f"{OWL}FunctionalProperty", f"{RDF}Property"}
_LANGUAGES = (RDF, RDFS, OWL, XSD)
_TEXTS = (XSD, f"{RDFS}Literal", f"{RDF}langString", f"{RDF}PlainLiteral", f"{RDF}HTML", f"{RDF}XMLLiteral")
_SERIAL = re.compile(r"[A-Za-z]*_?\d{3,}")


@dataclass
class Ontology:
    declarations: Declarations
    warnings: list[str] = field(default_factory=list)
    """What the schema cannot hold."""


def read_ontology(name: str, data: bytes) -> Ontology:
    ontology = _Reading(Triples(name, data)).ontology()
    if not any(ontology.declarations.values()):
        raise PortalError(f"{name} declares no class and no property.")
    return ontology


class _Reading:
    def __init__(self, triples: Triples) -> None:
        self.triples = triples
        self.warnings: list[str] = []
        self.kinds = {iri: set(triples.iris(iri, f"{RDF}type")) for iri in triples.having(f"{RDF}type")}
        own = [iri for iri in self.kinds if not iri.startswith(_LANGUAGES)]
        predicates = [iri for iri in own if self.kinds[iri] & (_RELATIONS | _PROPERTIES)]
        relations = {iri for iri in predicates if self._is_relation(iri)}
        classes = {iri for iri in own if self.kinds[iri] & _CLASSES} | {*triples.having(f"{RDFS}subClassOf")}
        classes |= {above for iri in classes for above in self._above(iri)}
        classes |= {each for iri in predicates for each in self._ends(iri, "domain")}
        classes |= {each for iri in relations for each in self._ends(iri, "range")}
        self.types = self._names({iri for iri in classes if not iri.startswith(_LANGUAGES)})
        self.relations = self._names(relations)
        self.properties = self._names(set(predicates) - relations)
        self.parents: dict[str, str] = {}

    def ontology(self) -> Ontology:
        for iri in self.types:
            self._place(iri)
        for iri in self.triples.having(f"{OWL}imports"):
            for other in self.triples.iris(iri, f"{OWL}imports"):
                self.warnings.append(f"The imported ontology {other} is not fetched. Import its file too.")
        sections = (
            ("types", self.types, self._type),
            ("properties", self.properties, self._property),
            ("relations", self.relations, self._relation),
        )
        declarations = {
            section: {
                name: {"iri": iri}
                | {key: value for key, value in describe(iri).items() if value}
                | ({"active": False} if self.triples.is_deprecated(iri) else {})
                for iri, name in names.items()
            }
            for section, names, describe in sections
        }
        return Ontology(declarations, self.warnings)

    def _is_relation(self, iri: str) -> bool:
        if self.kinds[iri] & _RELATIONS or f"{OWL}DatatypeProperty" in self.kinds[iri]:
            return bool(self.kinds[iri] & _RELATIONS)
        return any(not each.startswith(_TEXTS) for each in self._ends(iri, "range"))

    def _names(self, iris: set[str]) -> dict[str, str]:
        """The last segment of each IRI, or the label where that is only a serial number."""
        names: dict[str, str] = {}
        taken: dict[str, int] = defaultdict(int)
        for iri in sorted(iris):
            name = re.split("[#/:]", iri.rstrip("#/"))[-1]
            if _SERIAL.fullmatch(name):
                name = "_".join(self.triples.label(iri).split()) or name
            name = stem = clean(name)[:190]
            while taken[name]:
                taken[stem] += 1
                name = f"{stem}_{taken[stem]}"
            if name != stem:
                self.warnings.append(f"{iri} is called {name}, since another has the name {stem}.")
            names[iri], taken[name] = name, 1
        return names

    def _above(self, iri: str) -> list[str]:
        said = [*self.triples.objects(iri, f"{RDFS}subClassOf")]
        for each in said + self.triples.objects(iri, f"{OWL}equivalentClass"):
            said += self.triples.members(each, f"{OWL}intersectionOf")
        named = {each.value for each in said if isinstance(each, NamedNode)} - {iri}
        return sorted(each for each in named if not each.startswith(_LANGUAGES))

    def _place(self, iri: str) -> None:
        """Give a class one parent: the first that is not above another of its parents."""
        above = self._above(iri)
        implied = {each for parent in above for each in self._above(parent)}
        direct = [each for each in above if each not in implied] or above
        if chosen := next((each for each in direct if iri not in self._line(each)), None):
            self.parents[iri] = chosen
        if lost := [self.types[each] for each in direct if each != chosen]:
            self.warnings.append(
                f"{self.types[iri]} is not made a subtype of {', '.join(lost)}: "
                "a type has one parent, and types form no circle."
            )

    def _line(self, iri: str) -> list[str]:
        line = [iri]
        while line[-1] in self.parents:
            line.append(self.parents[line[-1]])
        return line

    def _ends(self, iri: str, side: str) -> list[str]:
        """The classes of a domain or range. One that a property lacks comes from its parent or inverse."""
        pending, seen = [(iri, side)], {(iri, side)}
        for each, own in pending:
            said = self.triples.objects(each, f"{RDFS}{own}")
            said = said + [member for one in said for member in self.triples.members(one, f"{OWL}unionOf")]
            if named := sorted({one.value for one in said if isinstance(one, NamedNode)}):
                return named
            opposite = "range" if own == "domain" else "domain"
            further = [(other, own) for other in self.triples.iris(each, f"{RDFS}subPropertyOf")]
            further += [(other, opposite) for other in self.triples.iris(each, f"{OWL}inverseOf")]
            pending += [pair for pair in further if pair not in seen]
            seen.update(further)
        return []

    def _classes(self, iri: str, side: str) -> list[str]:
        """Empty where anything goes, as with owl:Thing."""
        ends = self._ends(iri, side)
        return ends if all(each in self.types for each in ends) else []

    def _type(self, iri: str) -> dict[str, Any]:
        code = "ConceptNode" if self.types[iri] == "Concept" else ""
        return {"is_a": self.types.get(self.parents.get(iri, "")), "code": code}

    def _property(self, iri: str) -> dict[str, Any]:
        kinds = {_KINDS.get(each, "text") for each in self._ends(iri, "range")}
        return {
            "type": kinds.pop() if len(kinds) == 1 else "text",
            "many": f"{OWL}FunctionalProperty" not in self.kinds[iri],
            "domain": [self.types[each] for each in self._classes(iri, "domain")],
        }

    def _relation(self, iri: str) -> dict[str, Any]:
        ends = {key: self._common(iri, side) for key, side in (("from", "domain"), ("to", "range"))}
        return ends | {"undirected": f"{OWL}SymmetricProperty" in self.kinds[iri]}

    def _common(self, iri: str, side: str) -> str | None:
        """The nearest type that covers every class of a relation's domain or range."""
        classes = self._classes(iri, side)
        lines = [self._line(each) for each in classes] or [[]]
        common = next((self.types[each] for each in lines[0] if all(each in line for line in lines)), None)
        if len(classes) > 1:
            listed = ", ".join(self.types[each] for each in classes)
            self.warnings.append(
                f"The {side} of {self.relations[iri]} ({listed}) is widened to {common or 'any type'}."
            )
        return common
