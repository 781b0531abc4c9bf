"""Matching values against vocabularies."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from kgportal.db.bulk import batched, each_of
from kgportal.text import clean, key_of
from vocabularies.models import MatchKey
from vocabularies.skos.tiers import Hit, Match, best_match


def match(values: Iterable[str], vocabularies: Collection[int], language: str) -> dict[str, Match]:
    """What each value matches among those vocabularies' concepts. A value with no hit is left out."""
    return match_keyed({value: key_of(value) for value in values}, vocabularies, language)


def match_keyed(keys: Mapping[str, str], vocabularies: Collection[int], language: str) -> dict[str, Match]:
    """`match`, for values that are given with their keys."""
    hits = hits_by_key(keys.values(), vocabularies)
    return {
        value: found
        for value, key in keys.items()
        if key in hits and (found := best_match(clean(value), hits[key], language))
    }


def hits_by_key(keys: Iterable[str], vocabularies: Collection[int]) -> dict[str, list[Hit]]:
    hits: dict[str, list[Hit]] = defaultdict(list)
    if not (wanted := set(vocabularies)):
        return hits
    for batch in batched({key for key in keys if "\0" not in key}):
        # With a filter on the vocabulary, the planner may scan it whole and ignore the index on keys.
        rows = MatchKey.objects.filter(key__in=each_of(batch)).values_list(
            "key", "concept__vocabulary", "concept", "kind", "text", "language"
        )
        for key, vocabulary, concept, kind, text, language in rows:
            if vocabulary in wanted:
                hits[key].append(Hit(concept, kind, text, language))
    return hits
