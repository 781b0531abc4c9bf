"""Following "replaced by" from a retired concept to those that are in use."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from django.db.models import QuerySet

from kgportal.db.bulk import batched
from vocabularies import storage
from vocabularies.models import Concept
from vocabularies.skos import tiers

_LONGEST_SUCCESSION = 10


class ReplacedConcepts:
    """Sends the values that spell a deprecated own concept to what replaces it.

    A closed vocabulary's file is not followed by itself: curators confirm its replacements as repairs.
    """

    def __init__(self) -> None:
        replaced = list(_deprecated().filter(details__has_key="isReplacedBy"))
        linked = linked_to(replaced)
        self._goals = {each.pk: [goal.pk for goal in successors(each, linked)] for each in replaced}
        self._hits: dict[str, list[tuple[int, tiers.Hit]]] = defaultdict(list)
        for concept, entries in _former_entries(each for each in replaced if self._goals[each.pk]):
            for entry in entries:
                hit = tiers.Hit(concept.pk, entry.kind, entry.text, entry.language)
                self._hits[entry.key].append((concept.vocabulary_id, hit))

    def match(self, text: str, key: str, vocabularies: Collection[int], language: str) -> tiers.Match | None:
        """The replacements of the one concept that a value would match if that were still in use."""
        if key not in self._hits:
            return None
        hits = [hit for vocabulary, hit in self._hits[key] if vocabulary in vocabularies]
        found = tiers.best_match(text, hits, language)
        if found is None or len(found.concepts) > 1:
            return None
        return replace(found, concepts=tuple(sorted(self._goals[found.concepts[0]])))


def former_keys(changed: Collection[int]) -> set[str]:
    """The keys of the values whose replacement may differ once the concepts with these ids have changed."""
    ids = set(changed)
    concerned = (each for each in _deprecated() if each.pk in ids or "isReplacedBy" in each.details)
    return {entry.key for _, entries in _former_entries(concerned) for entry in entries}


def linked_to(concepts: Iterable[Concept], *links: str) -> dict[str, Concept]:
    """By URI: what these concepts have such links to or are replaced by, and what replaces that in turn."""
    found: dict[str, Concept] = {}
    uris = {
        uri for each in concepts for name in ("isReplacedBy", *links) for uri in each.details.get(name, ())
    }
    for _ in range(_LONGEST_SUCCESSION):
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


def _deprecated() -> QuerySet[Concept]:
    """Those that curators can edit."""
    return Concept.objects.active().filter(deprecated=True).exclude(imported=True, vocabulary__closed=True)


def _former_entries(concepts: Iterable[Concept]) -> Iterable[tuple[Concept, list[tiers.MatchText]]]:
    for some in batched(concepts):
        data = storage.load(Concept.objects.filter(pk__in=[each.pk for each in some]))
        yield from ((each, tiers.entries_of(replace(data[each.uri], deprecated=False))) for each in some)
