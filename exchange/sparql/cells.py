"""RDF terms as pages show them."""

from typing import NamedTuple

from pyoxigraph import Literal, NamedNode

from exchange.triples.translator import PROV, Translator
from vocabularies.skos.data import XSD

LONGEST = 500


class Cell(NamedTuple):
    text: str
    iri: str = ""
    note: str = ""
    """A literal's language or datatype."""


class CellFormatter:
    def __init__(self, translator: Translator) -> None:
        prefixes = translator.prefixes() | {"prov": PROV}
        self._prefixes = sorted(prefixes.items(), key=lambda item: -len(item[1]))

    def of(self, term: object) -> Cell:
        if isinstance(term, NamedNode):
            return Cell(self.short(term.value), term.value)
        if isinstance(term, Literal):
            text = term.value if len(term.value) <= LONGEST else f"{term.value[:LONGEST]}…"
            plain = term.datatype.value in (XSD + "string", XSD + "integer")
            return Cell(text, note=term.language or ("" if plain else self.short(term.datatype.value)))
        return Cell("" if term is None else str(term))

    def short(self, iri: str) -> str:
        for prefix, namespace in self._prefixes:
            if iri.startswith(namespace) and iri != namespace:
                return f"{prefix}:{iri.removeprefix(namespace)}"
        return iri
