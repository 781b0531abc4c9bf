"""What the schema calls an ontology's classes and properties."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from kgportal.text import clean
from mappings.ontology.triples import Triples
from mappings.schema.names import is_usable
from vocabularies.skos.data import OWL, RDF, RDFS

_SERIAL = re.compile(r"[A-Za-z]*_?\d{3,}")
_PREFERRED_NAMESPACE = "http://purl.org/vocab/vann/preferredNamespaceUri"


class Names:
    def __init__(self, triples: Triples, warnings: list[str]) -> None:
        self._triples, self._warnings = triples, warnings
        self._declared = set(triples.having(f"{RDF}type"))
        self._sizes = Counter(_split(iri)[0] for iri in self._declared)
        self._own_namespaces = self._namespaces_of_ontologies()

    def give(self, iris: Collection[str], stored: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
        """A name for each IRI. One that is `stored` keeps its name, since mappings use that."""
        stems = {iri: self._stem(iri) for iri in iris}
        names: dict[str, str] = {}
        for name, declaration in sorted(stored.items()):
            iri = declaration.get("iri")
            if iri in stems and (iri not in names or name == stems[iri]):
                names[iri] = name
        free = stored.keys() - names.values()  # The ontology may take these over, spelled as they are.
        taken = {name.casefold() for name in stored}
        numbers: dict[str, int] = defaultdict(lambda: 1)
        for iri in sorted(stems.keys() - names.keys(), key=self._claim):
            name = stem = stems[iri]
            while stem not in free and name.casefold() in taken:
                numbers[stem] += 1
                name = f"{stem}_{numbers[stem]}"
            names[iri] = name
            free.discard(name)
            taken.add(name.casefold())
        for iri, name in sorted(names.items()):
            if name != stems[iri] and stems[iri].casefold() in taken and stems[iri] not in free:
                self._warnings.append(f"{iri} is called {name}, since another has the name {stems[iri]}.")
        return dict(sorted(names.items()))

    def _stem(self, iri: str) -> str:
        """The last segment of the IRI, or the label where that is only a serial number or no word."""
        name = _split(iri)[1]
        label = "_".join(self._triples.first_text(iri, [f"{RDFS}label"]).split())
        choices = (label, name) if _SERIAL.fullmatch(name) else (name, label)
        return next(filter(is_usable, (clean(each)[:190] for each in choices)), "unnamed")

    def _claim(self, iri: str) -> tuple[bool, bool, int, bool, str]:
        """Of IRIs that want one name, the ontology's own come first, even if it has no header."""
        namespace = _split(iri)[0]
        is_described = any(
            self._triples.objects(iri, RDFS + each) for each in ("subClassOf", "subPropertyOf")
        )
        return (
            namespace not in self._own_namespaces,
            iri not in self._declared,
            -self._sizes[namespace],
            not is_described,
            iri,
        )

    def _namespaces_of_ontologies(self) -> set[str]:
        triples = self._triples
        ontologies = {iri for iri in self._declared if f"{OWL}Ontology" in triples.iris(iri, f"{RDF}type")}
        ontologies -= {other for iri in ontologies for other in triples.iris(iri, f"{OWL}imports")}
        preferred = (each for iri in ontologies for each in triples.values(iri, _PREFERRED_NAMESPACE))
        return {iri.rstrip("#/:") for iri in (*ontologies, *preferred)}


def _split(iri: str) -> tuple[str, str]:
    """The namespace, without the mark that ends it, and the last segment."""
    trimmed = iri.rstrip("#/")
    name = re.split("[#/:]", trimmed)[-1]
    return trimmed.removesuffix(name).rstrip("#/:"), name
