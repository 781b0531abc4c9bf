"""The normalised texts that concept search compares: match keys without accents or punctuation."""

import re
from collections.abc import Iterator

from kgportal.text import key_of, without_accents
from vocabularies.skos.codes import decoded
from vocabularies.skos.data import LABELS, LOOSE_SYNONYMS, ConceptData, code_of, further_codes

_PUNCTUATION = re.compile(r"""[-_\0|()\[\]{},;:./\\!?"'“”‘’–—]""")


def search_form(text: str) -> str:
    key = key_of(text)
    bare = key if key.isascii() else without_accents(key)
    return " ".join(_PUNCTUATION.sub(" ", bare).split())


def names_of(concept: ConceptData) -> Iterator[str]:
    """Everything that someone might type to find the concept, its label first."""
    yield concept.label
    for name in (*LABELS, *LOOSE_SYNONYMS):
        for texts in concept.details.get(name, {}).values():
            yield from texts
    yield concept.key or code_of(concept.uri)
    yield concept.key or decoded(code_of(concept.uri))
    yield from further_codes(concept.details)
    yield from map(code_of, concept.details.get("exactMatch", ()))


def wording_of(concept: ConceptData) -> str:
    """As `| one name| another|`: a space marks where a word starts, and bars where a name starts and ends."""
    names = dict.fromkeys(map(search_form, dict.fromkeys(names_of(concept))))
    return "".join(f"| {name}" for name in names) + "|"
