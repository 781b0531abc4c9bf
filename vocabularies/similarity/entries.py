"""The texts that the suggestion index holds for a concept, and the hits that it returns."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple

from vocabularies.similarity.links import words_of
from vocabularies.skos.data import LOOSE_SYNONYMS, best_text, code_of, further_codes

# How scores are worded, and where hits stop being worth a curator's glance.
STRONG = 0.85
LIKELY = 0.6
POSSIBLE = 0.3
WEAK = 0.2

_LONGEST_DEFINITION = 400


class TextKind(Enum):
    """Where a text comes from: how a reason names it, and how far it is trusted."""

    LABEL = "label", 1.0
    REMEMBERED = "", 1.0
    SYNONYM = "synonym", 0.98
    HIDDEN = "hidden label", 0.97
    TRANSLATION = "translated label", 0.96
    CLOSE_MATCH = "close match", 0.9
    LOOSE = "related term", 0.88
    CODE = "code", 0.95
    LINK = "linked address", 0.95
    DEFINITION = "definition", POSSIBLE

    def __init__(self, noun: str, trust: float) -> None:
        self.noun = noun
        self.trust = trust

    # Enum hashes in Python, which shows when tens of thousands of entries are compared.
    __hash__ = object.__hash__


_NAMES = {"prefLabel": TextKind.LABEL, "altLabel": TextKind.SYNONYM, "hiddenLabel": TextKind.HIDDEN}
_NAMES |= dict.fromkeys(LOOSE_SYNONYMS, TextKind.LOOSE)


class ConceptText(NamedTuple):
    """One text that stands for a concept."""

    concept: int
    text: str
    kind: TextKind = TextKind.LABEL


class Hit(NamedTuple):
    concept: int
    score: float
    """From 0 to 1, whatever the other concepts score."""
    reason: str
    chance: float = 0
    """The ranker's probability that this concept is the one, rather than another or none."""
    spelling: float = 0
    """How alike the value and the concept's nearest text are written, from 0 to 1."""
    meaning: float = 0
    """The cosine of the value and the concept's nearest text. It is 0 without the model."""
    text: str = ""
    """The concept's text that the reason names."""
    kind: TextKind = TextKind.LABEL


def entries_of(concept: int, uri: str, label: str, key: str, details: Mapping[str, Any]) -> list[ConceptText]:
    """The texts of a concept, the most trusted first. `key` is that of the candidate that it began as."""
    entries = [ConceptText(concept, label)]
    for name, kind in _NAMES.items():
        if name not in details:
            continue
        for language, texts in details[name].items():
            foreign = kind is TextKind.LABEL and language.partition("-")[0] not in ("en", "")
            entries += [
                ConceptText(concept, text, TextKind.TRANSLATION if foreign else kind) for text in texts
            ]
    entries.append(
        ConceptText(concept, key, TextKind.REMEMBERED)
        if key
        else ConceptText(concept, code_of(uri), TextKind.CODE)
    )
    codes = [*further_codes(details), *map(code_of, details.get("exactMatch", ()))]
    entries += [ConceptText(concept, code, TextKind.CODE) for code in codes]
    for link in details.get("closeMatch", ()):
        entries.append(ConceptText(concept, link, TextKind.LINK))
        if words := words_of(link):
            entries.append(ConceptText(concept, words, TextKind.CLOSE_MATCH))
    if said := details.get("definition") or details.get("scopeNote") or details.get("note"):
        entries.append(ConceptText(concept, best_text(said)[:_LONGEST_DEFINITION], TextKind.DEFINITION))
    return sorted(
        dict.fromkeys(entries), key=lambda entry: (entry.kind is TextKind.REMEMBERED, -entry.kind.trust)
    )
