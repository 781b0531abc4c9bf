"""From an ontology to declarations as `project.yaml` has them."""

from dataclasses import dataclass, field
from typing import Any

from kgportal.errors import PortalError
from mappings.ontology.names import Names
from mappings.ontology.triples import Triples, is_iri
from vocabularies.skos.data import OWL, RDF, RDFS, XSD

Declarations = dict[str, dict[str, dict[str, Any]]]

_INTEGERS = (
    "integer int long short byte nonNegativeInteger positiveInteger nonPositiveInteger negativeInteger "
    "unsignedLong unsignedInt unsignedShort unsignedByte"
)
_SCHEMA_ORG = ("http://schema.org/", "https://schema.org/")
_SCHEMA_ORG_KINDS = {
    f"{namespace}{name}": kind
    for kind, names in {
        "text": "Text DateTime Time",
        "integer": "Integer",
        "number": "Number Float",
        "boolean": "Boolean",
        "date": "Date",
        "url": "URL",
    }.items()
    for name in names.split()
    for namespace in _SCHEMA_ORG
}
_KINDS = _SCHEMA_ORG_KINDS | {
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
_DATA_TYPE_CLASSES = {f"{RDFS}Datatype", *(f"{namespace}DataType" for namespace in _SCHEMA_ORG)}
_ANYTHING = {f"{OWL}Thing", f"{RDFS}Resource"}


@dataclass
class Ontology:
    declarations: Declarations
    warnings: list[str] = field(default_factory=list)
    """What the schema cannot hold."""


def read_ontology(name: str, data: bytes, stored: Declarations | None = None) -> Ontology:
    """What is `stored` in the schema already keeps its name."""
    ontology = _OntologyReader(Triples(name, data), stored or {}).ontology()
    if not any(ontology.declarations.values()):
        raise PortalError(f"{name} declares no class and no property.")
    return ontology


class _OntologyReader:
    def __init__(self, triples: Triples, stored: Declarations) -> None:
        self.triples = triples
        self.warnings: list[str] = []
        self.kinds = {iri: set(triples.iris(iri, f"{RDF}type")) for iri in triples.having(f"{RDF}type")}
        self.data_types = self._data_types()
        used = {predicate for said in triples.subjects.values() for predicate in said}
        self.includes = {
            side: sorted(each for each in used if each.endswith(f"{side}Includes"))
            for side in ("domain", "range")
        }
        """The looser domains and ranges of schema.org, Dublin Core and others."""
        own = [iri for iri in self.kinds if not iri.startswith(_LANGUAGES)]
        predicates = [iri for iri in own if self.kinds[iri] & (_RELATIONS | _PROPERTIES)]
        relations = {iri for iri in predicates if self._is_relation(iri)}
        classes = {iri for iri in own if self.kinds[iri] & _CLASSES} | {*triples.having(f"{RDFS}subClassOf")}
        classes |= {above for iri in classes for above in self._above(iri)}
        classes |= {each for iri in predicates for each in self._ends(iri, "domain")}
        classes |= {each for iri in relations for each in self._ends(iri, "range")}
        classes = {iri for iri in classes - self.data_types if not iri.startswith(_LANGUAGES)}
        properties = {iri for iri in predicates if iri not in relations or self._takes_values_too(iri)}
        names = Names(triples, self.warnings)
        self.types = names.give(classes, stored.get("types", {}))
        self.relations = names.give(relations, stored.get("relations", {}))
        self.properties = names.give(properties, stored.get("properties", {}))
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
                | ({"active": False} if self.triples.flag(iri, f"{OWL}deprecated") else {})
                for iri, name in names.items()
            }
            for section, names, describe in sections
        }
        return Ontology(declarations, self.warnings)

    def _data_types(self) -> set[str]:
        """schema.org's Text, Number and so on are classes, but their members are values."""
        declared = (iri for iri, kinds in self.kinds.items() if kinds & _DATA_TYPE_CLASSES)
        return self.triples.with_subclasses([*declared, *_SCHEMA_ORG_KINDS])

    def _is_value(self, iri: str) -> bool:
        return iri.startswith(_TEXTS) or iri in self.data_types

    def _is_relation(self, iri: str) -> bool:
        if self.kinds[iri] & _RELATIONS or f"{OWL}DatatypeProperty" in self.kinds[iri]:
            return bool(self.kinds[iri] & _RELATIONS)
        return not all(map(self._is_value, self._ends(iri, "range")))

    def _takes_values_too(self, relation: str) -> bool:
        """As schema.org's `license` does, which is a work or an address."""
        return not self.kinds[relation] & _RELATIONS and any(
            map(self._is_value, self._ends(relation, "range"))
        )

    def _above(self, iri: str) -> list[str]:
        said = [*self.triples.objects(iri, f"{RDFS}subClassOf")]
        for each in said + self.triples.objects(iri, f"{OWL}equivalentClass"):
            said += self.triples.members(each, f"{OWL}intersectionOf")
        named = set(filter(is_iri, said)) - {iri}
        return sorted(each for each in named - self.data_types if not each.startswith(_LANGUAGES))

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
            named = self._named(each, [f"{RDFS}{own}"])
            if set(named) <= _ANYTHING:
                named = self._named(each, self.includes[own]) or named
            if named:
                return named
            opposite = "range" if own == "domain" else "domain"
            further = [(other, own) for other in self.triples.iris(each, f"{RDFS}subPropertyOf")]
            further += [(other, opposite) for other in self.triples.iris(each, f"{OWL}inverseOf")]
            pending += [pair for pair in further if pair not in seen]
            seen.update(further)
        return []

    def _named(self, iri: str, predicates: list[str]) -> list[str]:
        said = [one for predicate in predicates for one in self.triples.objects(iri, predicate)]
        said += [member for one in said for member in self.triples.members(one, f"{OWL}unionOf")]
        return sorted(set(filter(is_iri, said)))

    def _classes(self, iri: str, side: str) -> list[str]:
        """Empty where anything goes, as with owl:Thing."""
        ends = [each for each in self._ends(iri, side) if not self._is_value(each)]
        return ends if all(each in self.types for each in ends) else []

    def _type(self, iri: str) -> dict[str, Any]:
        code = "ConceptNode" if self.types[iri] == "Concept" else ""
        return {"is_a": self.types.get(self.parents.get(iri, "")), "code": code}

    def _property(self, iri: str) -> dict[str, Any]:
        kinds = {_KINDS.get(each, "text") for each in self._ends(iri, "range") if each not in self.types}
        if kinds == {"integer", "number"}:
            kinds = {"number"}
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
