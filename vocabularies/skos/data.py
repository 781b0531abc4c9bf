"""What a SKOS file says, and the shape of a concept's `details`.

`details` is keyed by the local name of a property, and holds no empty entry:

- each of `TEXTS` maps a lower-case language tag ("" for none) to a sorted list of texts;
- each of `IDENTIFIERS` and `LINKS` is a sorted list;
- `broader` lists only parents that the concept's own vocabulary lacks.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from vocabularies.skos.codes import code_of as code_of
from vocabularies.skos.codes import stand_in_label

SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
DCT = "http://purl.org/dc/terms/"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
KGPORTAL = "urn:kgportal:skos:"

LABELS = ("prefLabel", "altLabel", "hiddenLabel")
NOTES = ("definition", "scopeNote", "example", "note", "historyNote", "changeNote", "editorialNote")
MATCHES = ("exactMatch", "closeMatch", "broadMatch", "narrowMatch", "relatedMatch")
LOOSE_SYNONYMS = {
    f"{scope}Synonym": f"{OBO_IN_OWL}has{scope.title()}Synonym" for scope in ("broad", "narrow", "related")
}
"""An ontology's synonyms that do not mean quite the same. They are searched and suggest, but never match."""
TEXTS = {name: SKOS + name for name in (*LABELS, *NOTES)} | LOOSE_SYNONYMS
IDENTIFIERS = {
    "notation": SKOS + "notation",
    "alternativeId": OBO_IN_OWL + "hasAlternativeId",
    "xref": OBO_IN_OWL + "hasDbXref",
}
"""A cross-reference (`xref`) names something similar in another database, so it is no code of the concept."""
LINKS = {name: SKOS + name for name in ("related", *MATCHES)} | {
    "isReplacedBy": DCT + "isReplacedBy",
    "consider": OBO_IN_OWL + "consider",
}

ACTIVE, CANDIDATE, REMOVED, OFFERED = "active", "candidate", "removed", "offered"

MAX_INDEXED_BYTES = 2000
"""PostgreSQL cannot index a text of more than about 2,700 bytes."""


@dataclass(slots=True)
class ConceptData:
    """A concept as plain data, read from a file or from the database."""

    uri: str
    label: str
    status: str = ACTIVE
    deprecated: bool = False
    key: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    broader: list[str] = field(default_factory=list)
    added_in_portal: bool = False

    @property
    def parents(self) -> list[str]:
        """Those in its vocabulary and those elsewhere."""
        return sorted({*self.broader, *self.details.get("broader", ())})

    @property
    def has_bare_label(self) -> bool:
        """Whether `label` is its only label, as with a candidate, and more than a stand-in for one."""
        return "prefLabel" not in self.details and not self.unlabelled

    @property
    def unlabelled(self) -> bool:
        """Whether nobody gave it a preferred label, so that `label` is only its decoded code."""
        if self.key or "prefLabel" in self.details:
            return False
        return self.label in (stand_in_label(self.uri, self.details.get("notation", ())), code_of(self.uri))


@dataclass(slots=True)
class Scheme:
    uri: str = ""
    title: str = ""
    description: str = ""
    licence: str = ""
    concepts: dict[str, ConceptData] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    narrower: dict[str, list[str]] = field(default_factory=dict)
    """What the file puts below each concept, whether it describes those or not."""
    successors: dict[str, list[str]] = field(default_factory=dict)
    """What replaces each resource that is no concept of the file."""
    edited: list[str] | None = None
    """For a sheet that was compared with the stored concepts: those that it adds or changes."""
    home: str = ""
    """For an ontology, what the URIs of its own terms start with. It imports the others."""


def indexable(text: str) -> bool:
    return len(text) * 4 <= MAX_INDEXED_BYTES or len(text.encode()) <= MAX_INDEXED_BYTES


def further_codes(details: Mapping[str, Any]) -> list[str]:
    """A concept's codes besides the end of its URI. An id such as GO:1 may also be spelled GO_1."""
    ids = details.get("alternativeId", ())
    return [*details.get("notation", ()), *ids, *(each.replace(":", "_", 1) for each in ids)]


def primary_language(tag: str) -> str:
    return re.split("[-_]", tag.strip().lower(), maxsplit=1)[0]


def best_text(texts: Mapping[str, Sequence[str]], language: str = "en") -> str:
    """The text in that language, else in a regional form of it, else untagged, else in any language."""
    if not texts:
        return ""
    if language in texts:
        return texts[language][0]
    wanted = primary_language(language)
    return texts[min(texts, key=lambda tag: (primary_language(tag) != wanted, tag))][0]


def is_uri(text: str) -> bool:
    # The models import this module, and most commands never need pyoxigraph.
    from pyoxigraph import NamedNode

    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def is_language(tag: str) -> bool:
    """The empty tag stands for no language."""
    from pyoxigraph import Literal

    try:
        Literal("", language=tag or None)
    except ValueError:
        return False
    return True
