"""An ontology's statements, with the look-ups that OWL needs."""

from kgportal.formats.rdf.parser import read_statements
from vocabularies.skos.data import RDF
from vocabularies.skos.graph import SkosGraph


class Triples(SkosGraph):
    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(read_statements(name, data, "https://example.org/ontology"))

    def iris(self, subject: str, predicate: str) -> list[str]:
        return sorted(set(filter(is_iri, self.objects(subject, predicate))))

    def having(self, predicate: str) -> list[str]:
        return sorted(
            subject for subject, said in self.subjects.items() if predicate in said and is_iri(subject)
        )

    def members(self, expression: str, operator: str) -> list[str]:
        """The items of a class expression such as a union."""
        items, seen = [], set()
        cell = next(iter(self.objects(expression, operator)), None)
        while isinstance(cell, str) and not is_iri(cell) and cell not in seen:
            seen.add(cell)
            items += self.objects(cell, f"{RDF}first")
            cell = next(iter(self.objects(cell, f"{RDF}rest")), None)
        return items


def is_iri(term: object) -> bool:
    """Not a literal, a blank node or a triple term."""
    return isinstance(term, str) and not term.startswith(("_:", "<"))
