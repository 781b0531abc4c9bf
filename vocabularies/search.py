"""Finding concepts as someone types."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import Length

from kgportal.text import clean, key_of, spelling_of
from vocabularies.models import Concept, MatchKey, Wording
from vocabularies.skos.data import ConceptData
from vocabularies.skos.search_keys import names_of, search_form

EXACT, PREFIX, WORDS, SUBSTRING = range(4)

_MOST_WORDS = 12
_MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class Found:
    concept: Concept
    text: str
    """The label, synonym or code that fits the query best."""
    rank: int


def search(
    query: str,
    vocabularies: Collection[int] | None = None,
    limit: int = 20,
    *,
    prefer: Collection[int] = (),
    candidates: bool = True,
    deprecated: bool = False,
) -> list[Found]:
    """Concepts by URI, label, synonym or code, whatever the letter case, accents and order of words.

    Exact hits come first, then those in the vocabularies to `prefer`, then prefixes, words and substrings.
    """
    query = clean(query.replace("\0", " "))[:_MOST_CHARACTERS]
    if not (phrase := search_form(query)):
        return []
    concepts = Concept.objects.listed() if candidates else Concept.objects.active()
    if vocabularies is not None:
        concepts = concepts.filter(vocabulary__in=vocabularies)
    if not deprecated:
        concepts = concepts.filter(deprecated=False)
    concepts = concepts.select_related("vocabulary")
    if ":" in query and (named := _by_uri(query, concepts)):
        return [Found(concept, query, EXACT) for concept in named[:limit]]

    ids = _active_ids(phrase, vocabularies, prefer, deprecated, limit)
    if candidates:
        for key in dict.fromkeys([key_of(query), spelling_of(query)]):
            ids += _candidate_ids(key, vocabularies, limit)
    found = [
        _fit(concept, phrase) for concept in Concept.objects.select_related("vocabulary").filter(pk__in=ids)
    ]
    found.sort(
        key=lambda hit: (
            hit.rank != EXACT,
            hit.concept.candidate or hit.concept.vocabulary_id not in prefer,
            hit.rank,
            hit.concept.deprecated,
            hit.concept.candidate,
            key_of(hit.text) != key_of(query),
            hit.text != hit.concept.label,
            len(hit.text),
            hit.concept.label,
            hit.concept.uri,
        )
    )
    return found[:limit]


def _by_uri(uri: str, concepts: QuerySet[Concept]) -> list[Concept]:
    keys = MatchKey.objects.filter(key=key_of(uri), kind=MatchKey.Kind.URI)
    return [*concepts.filter(uri=uri)] or [*concepts.filter(pk__in=[*keys.values_list("concept", flat=True)])]


def _active_ids(
    phrase: str, vocabularies: Collection[int] | None, prefer: Collection[int], deprecated: bool, limit: int
) -> list[int]:
    words = phrase.split()[:_MOST_WORDS]
    rows = Wording.objects.all() if deprecated else Wording.objects.filter(deprecated=False)
    if vocabularies is not None:
        rows = rows.filter(vocabulary__in=vocabularies)
    # One or two Latin letters occur inside nearly every label.
    rows = rows.filter(
        *(Q(text__contains=f" {w}" if len(w) < 3 and w.isascii() and w.isalpha() else w) for w in words)
    )
    starts = Q(*(Q(text__contains=f" {word}") for word in words))
    rank = Case(When(text__contains=f"| {phrase}", then=PREFIX), When(starts, then=WORDS), default=SUBSTRING)
    exact = When(text__contains=f"| {phrase}|", then=EXACT)
    order = Case(exact, When(vocabulary__in=prefer, then=rank), default=rank + SUBSTRING)
    return list(rows.order_by(order, Length("text"), "pk").values_list("pk", flat=True)[:limit])


def _candidate_ids(key: str, vocabularies: Collection[int] | None, limit: int) -> list[int]:
    rows = Concept.objects.awaiting()
    if vocabularies is not None:
        rows = rows.filter(vocabulary__in=vocabularies)
    containing = rows.filter(*(Q(key__contains=word) for word in key.split()[:_MOST_WORDS]))
    exact = Concept.objects.keyed([key]).values_list("pk", "vocabulary", "status", "uses")
    return [
        *(
            pk
            for pk, vocabulary, status, uses in exact
            if status == Concept.Status.CANDIDATE
            and uses
            and (vocabularies is None or vocabulary in vocabularies)
        ),
        *containing.order_by("-uses", "id").values_list("pk", flat=True)[:limit],
    ]


def _fit(concept: Concept, phrase: str) -> Found:
    def rank(name: str) -> int:
        text = search_form(name)
        if text.startswith(phrase):
            return EXACT if text == phrase else PREFIX
        if all(f" {word}" in f" {text}" for word in phrase.split()):
            return WORDS
        return SUBSTRING if all(word in text for word in phrase.split()) else SUBSTRING + 1

    best = min(
        names_of(ConceptData(concept.uri, concept.label, key=concept.key, details=concept.details)), key=rank
    )
    return Found(concept, best, min(rank(best), SUBSTRING))
