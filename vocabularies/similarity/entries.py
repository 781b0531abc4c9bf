"""What an index holds, and what it answers."""

import re
from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from vocabularies.skos.data import best_text, code_of

# How scores are worded, and where hits stop being worth a curator's glance.
STRONG = 0.85
LIKELY = 0.6
POSSIBLE = 0.3
WEAK = 0.2

_LONGEST_DEFINITION = 400


class Kind(Enum):
    """Where a text comes from: how a reason names it, and how far it is trusted."""

    LABEL = "label", 1.0
    REMEMBERED = "", 1.0
    SYNONYM = "synonym", 0.98
    HIDDEN = "hidden label", 0.97
    TRANSLATION = "translated label", 0.96
    CLOSE_MATCH = "close match", 0.9
    CODE = "code", 0.95
    DEFINITION = "definition", POSSIBLE

    def __init__(self, noun: str, trust: float) -> None:
        self.noun = noun
        self.trust = trust

    # Enum hashes in Python, which shows when tens of thousands of entries are compared.
    __hash__ = object.__hash__


class Entry(NamedTuple):
    """One text that stands for a concept."""

    concept: int
    text: str
    kind: Kind = Kind.LABEL


class Hit(NamedTuple):
    concept: int
    score: float
    reason: str


def entries_of(concept: int, uri: str, label: str, key: str, details: Mapping[str, Any]) -> list[Entry]:
    """The texts of a concept, the most trusted first. `key` is that of the candidate that it began as."""
    entries = [Entry(concept, label)]
    for name, kind in (("prefLabel", Kind.LABEL), ("altLabel", Kind.SYNONYM), ("hiddenLabel", Kind.HIDDEN)):
        for language, texts in details.get(name, {}).items():
            foreign = kind is Kind.LABEL and language.partition("-")[0] not in ("en", "")
            entries += [Entry(concept, text, Kind.TRANSLATION if foreign else kind) for text in texts]
    entries.append(Entry(concept, key, Kind.REMEMBERED) if key else Entry(concept, code_of(uri), Kind.CODE))
    codes = [*details.get("notation", ()), *map(code_of, details.get("exactMatch", ()))]
    entries += [Entry(concept, code, Kind.CODE) for code in codes]
    for link in details.get("closeMatch", ()):
        if words := _words_of(link):
            entries.append(Entry(concept, words, Kind.CLOSE_MATCH))
    if said := details.get("definition") or details.get("scopeNote") or details.get("note"):
        entries.append(Entry(concept, best_text(said)[:_LONGEST_DEFINITION], Kind.DEFINITION))
    return sorted(
        dict.fromkeys(entries), key=lambda entry: (entry.kind is Kind.REMEMBERED, -entry.kind.trust)
    )


def _words_of(link: str) -> str:
    """The words that end a link (`…/topic-modeling`, `…#TopicModeling`), unless it ends in an id."""
    segment = unquote_plus(code_of(link))
    if not re.fullmatch(r"[^\W\d_]{2}[^\d?=&.]+", segment):
        return ""
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[-_]", " ", segment)
