"""Following "replaced by" from a retired concept to those that are in use."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from kgportal.db.bulk import batched, each_of
from mappings.models import Change
from vocabularies import storage
from vocabularies.matching import hits_by_key
from vocabularies.models import Concept
from vocabularies.skos import tiers

_LONGEST_SUCCESSION = 10


class ReplacedConcepts:
    """Sends the values that spell a deprecated own concept to what replaces it.

    A closed vocabulary's file is not followed by itself: curators confirm its replacements as repairs.
    """

    def __init__(self) -> None:
        # Every decision asks this, and the plain query takes a tenth of the time.
        some = Concept.objects.filter(deprecated=True).exists()
        replaced = list(_deprecated().filter(details__has_key="isReplacedBy")) if some else []
        linked = linked_to(replaced)
        self._goals = {
            each.pk: tuple(sorted(goal.pk for goal in successors(each, linked))) for each in replaced
        }
        self.merged = {
            each.pk: self._goals[each.pk] for each in replaced if each.decided and self._goals[each.pk]
        }
        """The ids of the replacements of each concept that curators retired, by its id."""
        self._hits: dict[str, list[tuple[int, tiers.Hit]]] = defaultdict(list)
        for concept, entries in _former_entries(each for each in replaced if self._goals[each.pk]):
            for entry in entries:
                hit = tiers.Hit(concept.pk, entry.kind, entry.text, entry.language)
                self._hits[entry.key].append((concept.vocabulary_id, hit))

    def follow(self, concepts: Iterable[int]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(goal for each in concepts for goal in self.merged.get(each, (each,))))

    def match(
        self, keys: Mapping[str, str], vocabularies: Collection[int], language: str
    ) -> dict[str, tiers.Match]:
        """For texts, given with their keys: the replacements of what each would match if that were in use.

        A merged concept competes with those in use as it did before, so that it hands over all its values.
        One that a file retired counts only where no other matches.
        """
        keys = {text: key for text, key in keys.items() if key in self._hits}
        current = hits_by_key(keys.values(), vocabularies)
        found = {}
        for text, key in keys.items():
            hits = [hit for vocabulary, hit in self._hits[key] if vocabulary in vocabularies]
            if tiers.best_match(text, current[key], language):
                hits = [*current[key], *(hit for hit in hits if hit.concept in self.merged)]
            if best := tiers.best_match(text, self._without_inherited(hits), language):
                goals = {self._goals.get(each, (each,)) for each in best.concepts}
                if len(goals) == 1:
                    found[text] = replace(best, concepts=goals.pop())
        return found

    def _without_inherited(self, hits: list[tiers.Hit]) -> list[tiers.Hit]:
        """A survivor's synonym counts only as what it was before, lest it take another's values."""
        labels = (hit for hit in hits if hit.kind in (tiers.PREFERRED, tiers.DECODED))
        heirs = {self.merged[hit.concept] for hit in labels if hit.concept in self.merged}
        return [
            hit for hit in hits if hit.kind != tiers.ALTERNATIVE or self.follow([hit.concept]) not in heirs
        ]


def former_keys(changed: Collection[int]) -> set[str]:
    """The keys of the values whose replacement may differ once the concepts with these ids have changed."""
    ids, deprecated = set(changed), list(_deprecated())
    if not deprecated:
        return set()
    uris = set(Concept.objects.filter(pk__in=each_of(ids)).values_list("uri", flat=True))
    for _ in range(_LONGEST_SUCCESSION):
        uris |= {each.uri for each in deprecated if not uris.isdisjoint(each.details.get("isReplacedBy", ()))}
    concerned = (each for each in deprecated if each.uri in uris)
    return {entry.key for _, entries in _former_entries(concerned) for entry in entries}


def linked_to(concepts: Iterable[Concept], *links: str) -> dict[str, Concept]:
    """By URI: what these concepts have such links to or are replaced by, and what replaces that in turn."""
    found: dict[str, Concept] = {}
    uris = {
        uri for each in concepts for name in ("isReplacedBy", *links) for uri in each.details.get(name, ())
    }
    for _ in range(_LONGEST_SUCCESSION):
        if not uris:
            break
        level = Concept.objects.select_related("vocabulary").in_bulk(uris, field_name="uri")
        found |= level
        uris = {uri for each in level.values() for uri in each.details.get("isReplacedBy", ())} - found.keys()
    return found


def successors(concept: Concept, linked: Mapping[str, Concept]) -> list[Concept]:
    """The concepts in use at the ends of its chains of replacements."""
    chain = [concept]
    for each in chain:
        if each.retired:
            following = (linked[uri] for uri in each.details.get("isReplacedBy", ()) if uri in linked)
            chain += [other for other in following if other not in chain]
    return [each for each in chain if not each.retired and not each.candidate]


def merged_concepts() -> QuerySet[Concept]:
    """Those that curators merged into others, or deprecated with a replacement."""
    return _deprecated().filter(decided=True, details__has_key="isReplacedBy")


def _deprecated() -> QuerySet[Any]:
    """Those that curators can edit or did edit, which is `decided`."""
    changes = Change.objects.standing().filter(kind="concept", subject=OuterRef("uri"))
    concepts = Concept.objects.active().filter(deprecated=True).annotate(decided=Exists(changes))
    return concepts.filter(Q(imported=False) | Q(vocabulary__closed=False) | Q(decided=True))


def _former_entries(concepts: Iterable[Concept]) -> Iterable[tuple[Concept, list[tiers.MatchText]]]:
    for some in batched(concepts):
        data = storage.load(Concept.objects.filter(pk__in=[each.pk for each in some]))
        yield from ((each, tiers.entries_of(replace(data[each.uri], deprecated=False))) for each in some)
