"""The texts by which a concept matches a value, and their order of precedence (`Term.Tier`)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from kgportal.text import clean, key_of, plain, spelling_of, without_tls
from vocabularies.skos.codes import decoded, own_code
from vocabularies.skos.data import (
    ACTIVE,
    OBO,
    ConceptData,
    code_of,
    further_codes,
    indexable,
    primary_language,
)

URI, CODE, PREFERRED, ALTERNATIVE, CANDIDATE_KEY, DECODED = range(1, 7)


class MatchText(NamedTuple):
    kind: int
    text: str
    key: str
    language: str


class Hit(NamedTuple):
    """An entry whose key is the value's."""

    concept: int
    kind: int
    text: str
    language: str


@dataclass(frozen=True, slots=True)
class Match:
    tier: int
    concepts: tuple[int, ...]
    """One id, or the choices if the value is ambiguous."""


def entries_of(concept: ConceptData) -> list[MatchText]:
    if concept.status != ACTIVE or concept.deprecated:
        return []
    entries = (
        MatchText(kind, text, key_of(text), language[:40])
        for kind, text, language in dict.fromkeys(_texts(concept))
    )
    return [entry for entry in entries if entry.key and indexable(entry.key)]


def _texts(concept: ConceptData) -> Iterator[tuple[int, str, str]]:
    details = concept.details
    yield URI, clean(concept.uri), ""
    if concept.key:
        yield CANDIDATE_KEY, concept.key, ""
    else:
        yield CODE, clean(code := own_code(concept.uri, details.get("notation", ()))), ""
        # Also once it has a label, so that giving it one unlinks no value.
        if (text := decoded(code)) != code or concept.unlabelled:
            yield DECODED, text, ""
    for uri in details.get("exactMatch", ()):
        # The id of an ontology's term names that term alone, whatever other ontologies equate with it.
        if not (uri.startswith(OBO) and concept.uri.startswith(OBO)):
            yield URI, uri, ""
            yield CODE, code_of(uri), ""
    for code in further_codes(details):
        yield CODE, code, ""
    if concept.uri.startswith(OBO):
        for code in details.get("alternativeId", ()):
            yield URI, OBO + code.replace(":", "_", 1), ""
    if concept.has_bare_label:
        yield PREFERRED, concept.label, ""
    for name, kind in (("prefLabel", PREFERRED), ("altLabel", ALTERNATIVE), ("hiddenLabel", ALTERNATIVE)):
        for language, texts in details.get(name, {}).items():
            for text in texts:
                yield kind, text, language


def best_match(text: str, hits: Iterable[Hit], language: str) -> Match | None:
    """The first tier with a hit decides; within it, a single concept that is spelled as the text wins.

    A decoded code counts as a label, but only where nothing else matches.
    """
    language = primary_language(language)
    tiers: dict[int, list[Hit]] = defaultdict(list)
    decoded_codes = []
    for hit in hits:
        if hit.kind == DECODED:
            decoded_codes.append(hit)
        elif tier := _tier(text, hit, language):
            tiers[tier].append(hit)
    if not tiers and decoded_codes:
        # `+PoS+tagging` is a stray copy of `PoS+tagging`.
        tiers[3] = [hit for hit in decoded_codes if hit.text == plain(hit.text)] or decoded_codes
    if not tiers:
        return None
    tier = min(tiers)
    if tier == 2 and (rivals := _labelled_otherwise(text, tiers)):
        return Match(tier, tuple(sorted(rivals | {hit.concept for hit in tiers[tier]})))
    return Match(tier, tuple(sorted(_closest(text, tiers[tier]))))


def _closest(text: str, hits: list[Hit]) -> set[int]:
    """The single concept that is written most like the text, else all that are as like it."""
    if len({hit.concept for hit in hits}) > 1:
        hits = [hit for hit in hits if spelling_of(hit.text) == spelling_of(text)] or hits
        # A candidate's key is normalised, so its spelling is no evidence.
        same = {hit.concept for hit in hits if hit.kind != CANDIDATE_KEY and plain(hit.text) == plain(text)}
        exact = {hit.concept for hit in hits if hit.concept in same and hit.text == text} or same
        if len(exact) == 1:
            return exact
    return {hit.concept for hit in hits}


def _labelled_otherwise(text: str, tiers: dict[int, list[Hit]]) -> set[int]:
    """Concepts whose label is the text, where that is also the code of another concept without that label."""
    labels = [hit for hits in tiers.values() for hit in hits if hit.kind in (PREFERRED, ALTERNATIVE)]
    if {hit.concept for hit in tiers[2]} & {hit.concept for hit in labels}:
        return set()
    return {hit.concept for hit in labels if hit.text == text}


def _tier(text: str, hit: Hit, language: str) -> int | None:
    if hit.kind == URI:
        return 1 if without_tls(plain(hit.text)) == without_tls(plain(text)) else None
    if hit.kind == CODE:
        return 2 if hit.text == text else 3
    if hit.kind == ALTERNATIVE:
        return 5
    return 3 if not hit.language or primary_language(hit.language) == language else 4
