"""Suggesting parents for concepts, from their labels and from where similar concepts are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from curation.cleaning.similar import AT_ONCE, by_meaning, similar_in
from curation.cleaning.surveys import Topic, revisions
from kgportal.db.bulk import batched, each_of
from vocabularies.matching import hits_by_key
from vocabularies.models import Concept, Vocabulary
from vocabularies.quality.findings import Finding, Fix
from vocabularies.quality.junk import why_junk
from vocabularies.quality.languages import ENGLISH, language_of
from vocabularies.quality.likeness import likeness
from vocabularies.quality.parents import Evidence, Tree, chances, evidence_for, parts_of
from vocabularies.skos import tiers
from vocabularies.storage import Parent

_SIMILAR = 20
_SHOWN = 5
_LEAST = 0.05
_LEAST_ON_THE_SHEET = 0.15


class Suggestion(NamedTuple):
    concept: Concept
    chance: float
    reason: str


def tree_of(vocabulary: Vocabulary) -> Tree:
    parents, children = defaultdict(list), defaultdict(list)
    links = Parent.objects.filter(from_concept__vocabulary=vocabulary)
    for child, parent in links.values_list("from_concept", "to_concept"):
        parents[child].append(parent)
        children[parent].append(child)
    return Tree(parents, children, len(parents) / max(vocabulary.concepts.active().count(), 1))


def weigh(vocabulary: Vocabulary, concepts: Sequence[Concept], tree: Tree) -> Iterator[dict[int, Evidence]]:
    """For each concept, the evidence for each possible parent."""
    labels = [concept.label for concept in concepts]
    parts = [list(parts_of(concept.label, _english(concept))) for concept in concepts]
    labelled = hits_by_key({part.key for some in parts for part in some}, [vocabulary.pk])
    for concept, own, hits in zip(concepts, parts, similar_in(vocabulary, labels, _SIMILAR), strict=True):
        similar = {hit.concept: (hit.spelling + (hit.meaning or hit.spelling)) / 2 for hit in hits}
        named = [
            (hit.concept, part) for part in own for hit in labelled.get(part.key, ()) if hit.kind != tiers.URI
        ]
        yield evidence_for(concept.pk, similar, named, tree)


def suggest_parents(
    vocabulary: Vocabulary, concepts: Sequence[Concept], tree: Tree
) -> list[list[Suggestion]]:
    """For each concept, the likeliest first."""
    weighed = list(weigh(vocabulary, concepts, tree))
    ranked = [[pair for pair in chances(found)[: 2 * _SHOWN] if pair[1] >= _LEAST] for found in weighed]
    usable = Concept.objects.active().filter(
        deprecated=False, pk__in=each_of({pk for each in ranked for pk, _ in each})
    )
    parents = {parent.pk: parent for parent in usable}
    results = []
    for concept, found, best in zip(concepts, weighed, ranked, strict=True):
        # One that already has concepts below it is often meant to be at the top.
        doubt = 0.5 if concept.pk in tree.children else 1
        options = [
            Suggestion(parents[pk], round(chance * doubt, 2), _reason(found[pk]))
            for pk, chance in best
            if pk in parents
            and not likeness(concept.label, parents[pk].label, _english(concept))
            and not why_junk(parents[pk].label, _english(parents[pk]))
        ]
        results.append(options[:_SHOWN])
    return results


def _english(concept: Concept) -> bool:
    return language_of(concept.label, concept.details) in ("", ENGLISH)


def _reason(evidence: Evidence) -> str:
    if evidence.head:
        return "Its label says that it is a kind of this"
    if evidence.sibling > evidence.likeness:
        return "Similar concepts are under this"
    return "Its label names this" if evidence.named else "This is a similar concept"


def orphans(vocabulary: Vocabulary) -> QuerySet[Concept]:
    concepts = vocabulary.concepts.active().filter(deprecated=False, broader=None)
    return concepts.exclude(details__has_key="broader").order_by("pk")


class Parents(Topic):
    name = "parents"

    def rests_on(self) -> object:
        return revisions(Vocabulary.objects.filter(pk=self.vocabulary.pk)), by_meaning()

    def is_quick(self) -> bool:
        return orphans(self.vocabulary).count() <= AT_ONCE

    def find(self) -> list[Finding]:
        tree, found = tree_of(self.vocabulary), []
        for concepts in batched(orphans(self.vocabulary), 1000):
            for concept, options in zip(
                concepts, suggest_parents(self.vocabulary, concepts, tree), strict=True
            ):
                if (
                    options
                    and (best := options[0]).chance >= _LEAST_ON_THE_SHEET
                    and not why_junk(concept.label, _english(concept))
                ):
                    uris = (concept.uri, *(option.concept.uri for option in options))
                    fix = Fix("move", best.concept.uri, best.concept.label)
                    found.append(Finding("orphan", uris, fix, best.reason, best.chance))
        return sorted(found, key=lambda each: -each.confidence)
