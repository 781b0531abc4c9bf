"""From what a package says of each item to concepts whose aliases cannot mislead."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from kgportal.text import clean, key_of
from vocabularies.skos.data import ConceptData

TRANSLATED = ("de", "es", "fr", "it", "nl", "pt")
"""The languages in which languages and countries are also labelled."""


@dataclass
class Entry:
    """One item. Its texts are listed from the most certain to the least."""

    uri: str
    label: str
    codes: list[str] = field(default_factory=list)
    same: list[str] = field(default_factory=list)
    """Its URIs in other schemes. The last segment of each is a code too."""
    usual: list[str] = field(default_factory=list)
    """Names that mean this item, even if they are also a synonym of another."""
    synonyms: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    """What matches without being shown, such as addresses and former codes."""
    translations: dict[str, str] = field(default_factory=dict)
    note: str = ""

    def ranked_texts(self) -> Iterator[tuple[int, str]]:
        ranks = (
            [self.label, *self.codes],
            self.usual,
            self.synonyms + self.hidden,
            self.translations.values(),
        )
        return ((rank, text) for rank, texts in enumerate(ranks) for text in texts)


def concepts_of(entries: Iterable[Entry]) -> dict[str, ConceptData]:
    """An alias is left out where another item has more right to it. One that is shared matches neither."""
    entries = sorted(entries, key=lambda entry: entry.uri)
    claims: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for entry in entries:
        for rank, text in entry.ranked_texts():
            claims[key_of(text)][rank].add(entry.uri)
    owners = {key: ranks[min(ranks)] for key, ranks in claims.items()}
    return {entry.uri: _concept(entry, owners) for entry in entries}


def _concept(entry: Entry, owners: dict[str, set[str]]) -> ConceptData:
    label = clean(entry.label)
    seen = {key_of(label)}

    def aliases(texts: Iterable[str]) -> list[str]:
        kept = []
        for text in map(clean, texts):
            if (key := key_of(text)) not in seen and entry.uri in owners[key]:
                seen.add(key)
                kept.append(text)
        return sorted(kept)

    synonyms, hidden = aliases(entry.usual + entry.synonyms), aliases(entry.hidden)
    translations = {
        language: [clean(text)]
        for language, text in entry.translations.items()
        if owners[key_of(text)] == {entry.uri}
    }
    details: dict[str, Any] = {
        "prefLabel": {"en": [label]} | translations,
        "altLabel": synonyms and {"": synonyms},
        "hiddenLabel": hidden and {"": hidden},
        "notation": sorted(set(entry.codes)),
        "exactMatch": sorted(set(entry.same)),
        "note": entry.note and {"en": [entry.note]},
    }
    return ConceptData(entry.uri, label, details={name: value for name, value in details.items() if value})
