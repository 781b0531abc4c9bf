"""For each concept of one vocabulary, its likeliest match in another."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from curation.cleaning.similar import AT_ONCE, by_meaning, similar_in
from curation.cleaning.surveys import Topic, revisions
from kgportal.db.bulk import batched
from mappings.suggestions.confidence import confidences
from vocabularies import storage
from vocabularies.alignments import Match
from vocabularies.models import Concept, Vocabulary
from vocabularies.quality.findings import Finding, Fix
from vocabularies.quality.matches import Proposal, propose, shared_ids
from vocabularies.similarity.entries import Hit
from vocabularies.skos.data import MATCHES, ConceptData

_SHOWN = 5
_NO_MATCH = 0.2
"""Often a match exists that the search cannot find. `python -m benchmarks.alignment` measures how often."""


class Matches(Topic):
    name = "matches"

    def rests_on(self) -> object:
        return revisions(Vocabulary.objects.filter(code__in=[self.vocabulary.code, self.other])), by_meaning()

    def is_quick(self) -> bool:
        theirs = Concept.objects.active().filter(vocabulary__code=self.other)
        return self.vocabulary.concepts.active().count() <= AT_ONCE and theirs.count() <= 40 * AT_ONCE

    def find(self) -> list[Finding]:
        target = Vocabulary.objects.get(code=self.other)
        ours, theirs = (
            storage.load(each.concepts.active().filter(deprecated=False))
            for each in (self.vocabulary, target)
        )
        uris = dict(target.concepts.values_list("pk", "uri"))
        known, found = _known(ours, theirs), []
        for concepts in batched(ours.values(), 1000):
            similar = similar_in(target, [concept.label for concept in concepts], _SHOWN)
            for concept, hits in zip(concepts, similar, strict=True):
                # Without what was learnt from the queue, which is about other vocabularies and values.
                chances = confidences(concept.label, "", hits, {})
                near = [
                    (theirs[uris[hit.concept]], hit._replace(chance=chance))
                    for hit, chance in zip(hits, chances, strict=True)
                    if uris.get(hit.concept) in theirs
                ]
                found.append(_finding(concept, known.get(concept.uri, []), near))
        return sorted(found, key=lambda each: -each.confidence)


def _known(ours: Mapping[str, ConceptData], theirs: Mapping[str, ConceptData]) -> dict[str, list[Proposal]]:
    """What either vocabulary's file says of the other, and the identifiers that they share."""
    known = defaultdict(list)
    for subject, relation, object in (*_stated(ours, theirs), *map(Match.inverse, _stated(theirs, ours))):
        known[subject].append(Proposal(object, relation, "One of the vocabularies says so", 0.98))
    for subject, proposal in shared_ids(ours.values(), theirs.values()):
        known[subject].append(proposal)
    return known


def _stated(concepts: Mapping[str, ConceptData], others: Mapping[str, ConceptData]) -> Iterator[Match]:
    for uri, concept in concepts.items():
        for name in MATCHES:
            yield from (Match(uri, name, other) for other in concept.details.get(name, ()) if other in others)


def _finding(concept: ConceptData, known: list[Proposal], near: Sequence[tuple[ConceptData, Hit]]) -> Finding:
    options = sorted([*known, *propose(concept, near)], key=lambda each: -each.confidence)
    uris = (concept.uri, *dict.fromkeys(option.uri for option in options))
    if not options or (best := options[0]).confidence < 0.2:
        return Finding("match", uris, Fix("leave"), "Nothing there is much like it", _NO_MATCH)
    return Finding("match", uris, Fix(best.relation, best.uri), best.reason, round(best.confidence, 2))
