"""How a concept relates to the concepts of another vocabulary that resemble it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kgportal.text import key_of
from vocabularies.quality.languages import ENGLISH, language_of
from vocabularies.quality.likeness import PLURAL, likeness
from vocabularies.quality.parents import parts_of
from vocabularies.similarity.entries import Hit
from vocabularies.skos.data import ConceptData


class Proposal(NamedTuple):
    uri: str
    relation: str
    reason: str
    confidence: float


def propose(concept: ConceptData, near: Sequence[tuple[ConceptData, Hit]]) -> list[Proposal]:
    """A hit's `chance` is the probability that a curator would choose its concept for the label."""
    found = [_relate(concept, other, hit) for other, hit in near]
    best = max((each.confidence for each in found), default=0)
    rivals = [each for each in found if each.confidence == best]
    if len(rivals) < 2:
        return found
    return [each._replace(confidence=each.confidence / len(rivals)) for each in found]


def _relate(concept: ConceptData, other: ConceptData, hit: Hit) -> Proposal:
    english = {language_of(each.label, each.details) for each in (concept, other)} <= {"", ENGLISH}

    def alike(ours: list[str], theirs: list[str]) -> float:
        return max(
            (how.confidence for one in ours for two in theirs if (how := likeness(one, two, english))),
            default=0,
        )

    ours, theirs = _texts(concept, "prefLabel"), _texts(other, "prefLabel")
    if (same := alike([concept.label], theirs)) >= PLURAL.confidence:
        return Proposal(other.uri, "exactMatch", "They have the same label", same - 0.05)
    if alike(ours + _texts(concept, "altLabel"), theirs + _texts(other, "altLabel")) >= PLURAL.confidence:
        return Proposal(other.uri, "exactMatch", "They share a synonym or a translation", 0.85)
    # Never as sure as an exact match, which a curator would rather have.
    options = [("closeMatch", hit.reason, hit.chance * 0.85)]
    if same:
        options.append(("closeMatch", "Their labels are nearly the same", min(same, 0.6)))
    if english and (share := _kind_of(concept.label, other.label)):
        options.append(("broadMatch", "Its label says that it is a kind of this", 0.4 + share / 4))
    if english and (share := _kind_of(other.label, concept.label)):
        options.append(("narrowMatch", "This one's label says that it is a kind of it", 0.3 + share / 4))
    return Proposal(other.uri, *max(options, key=lambda option: option[2]))


def _texts(concept: ConceptData, name: str) -> list[str]:
    """In the language of the label that it shows, or none: short words of two languages meet by chance."""
    preferred = concept.details.get("prefLabel", {})
    languages = {"", *(tag for tag, texts in preferred.items() if concept.label in texts)}
    texts = [text for tag in sorted(languages) for text in concept.details.get(name, {}).get(tag, ())]
    return texts[:20] or [concept.label]


def _kind_of(label: str, wider: str) -> float:
    key = key_of(wider)
    return max((part.share for part in parts_of(label) if part.head and part.key == key), default=0)


def shared_ids(ours: Iterable[ConceptData], theirs: Iterable[ConceptData]) -> Iterator[tuple[str, Proposal]]:
    """Our concepts that have an exact match or cross-reference in common with just one of theirs."""
    holders = defaultdict(set)
    for other in theirs:
        for id in _ids(other):
            holders[id].add(other.uri)
    for concept in ours:
        for id in _ids(concept):
            if len(holders.get(id, ())) == 1:
                yield concept.uri, Proposal(min(holders[id]), "exactMatch", f"Both refer to {id}", 0.8)


def _ids(concept: ConceptData) -> list[str]:
    """A notation counts if it names its scheme, as `DOID:1612` does."""
    details = concept.details
    named = [code for code in details.get("notation", ()) if code.partition(":")[0].isalpha() and ":" in code]
    return [*named, *details.get("exactMatch", ()), *details.get("xref", ())]
