"""An ontology's statements, for asking about one subject at a time."""

from collections import defaultdict
from typing import Any

from pyoxigraph import BlankNode, NamedNode

from kgportal.formats.rdf.parser import read_statements
from vocabularies.skos.data import best_text

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"


class Triples:
    def __init__(self, name: str, data: bytes) -> None:
        self._about: dict[Any, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        self.predicates: set[str] = set()
        for quad in read_statements(name, data, "https://example.org/ontology"):
            self._about[quad.subject][quad.predicate.value].append(quad.object)
            self.predicates.add(quad.predicate.value)

    def objects(self, subject: Any, predicate: str) -> list[Any]:
        return self._about.get(NamedNode(subject) if isinstance(subject, str) else subject, {}).get(
            predicate, []
        )

    def iris(self, subject: Any, predicate: str) -> list[str]:
        return sorted(
            {each.value for each in self.objects(subject, predicate) if isinstance(each, NamedNode)}
        )

    def having(self, predicate: str) -> list[str]:
        return sorted(
            subject.value
            for subject, said in self._about.items()
            if predicate in said and isinstance(subject, NamedNode)
        )

    def members(self, expression: Any, operator: str) -> list[Any]:
        """The items of a class expression such as a union."""
        items, seen = [], set()
        cell = next(iter(self.objects(expression, operator)), None)
        while isinstance(cell, BlankNode) and cell not in seen:
            seen.add(cell)
            items += self.objects(cell, f"{RDF}first")
            cell = next(iter(self.objects(cell, f"{RDF}rest")), None)
        return items

    def label(self, iri: str) -> str:
        texts = defaultdict(list)
        for label in self.objects(iri, f"{RDFS}label"):
            texts[getattr(label, "language", None) or ""].append(str(getattr(label, "value", "")))
        return best_text({language: sorted(each) for language, each in texts.items()}) if texts else ""

    def is_deprecated(self, iri: str) -> bool:
        flags = self.objects(iri, f"{OWL}deprecated")
        return any(getattr(flag, "value", "") in ("true", "1") for flag in flags)
