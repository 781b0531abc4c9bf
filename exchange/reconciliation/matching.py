"""What values mean in one vocabulary: by the curators' tables, by its labels, and by suggestion."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from exchange.reconciliation.queries import ReconciliationQuery
from kgportal.text import key_of
from mappings.models import KEYWORD, Field, Table, Term
from mappings.resolution.rules import answers
from mappings.suggestions.confidence import CONSIDERED, confidences
from mappings.suggestions.ranking import learnt_weights
from vocabularies.matching import match
from vocabularies.models import Concept, Vocabulary

CERTAIN = 100
_OVERRULED = 95
_BEST_SUGGESTION = 90


class Precedence(IntEnum):
    """Where an answer comes from. The lowest that has one decides, as in a run."""

    OWN_TABLE = 1
    LABEL = 2
    KEYWORD_TABLE = 3
    OTHER_TABLE = 4
    FIELD_TABLE = 5


class KnownAnswer(NamedTuple):
    precedence: Precedence
    concepts: tuple[int, ...]
    """Those in the vocabulary."""
    reason: str
    rejected: bool = False


class ScoredConcept(NamedTuple):
    concept: Concept
    score: float
    match: bool
    reason: str


def reconcile(
    vocabulary: Vocabulary, queries: Mapping[str, ReconciliationQuery]
) -> dict[str, list[ScoredConcept]]:
    """The concepts for each query, best first."""
    texts = {query.text for query in queries.values()} - {""}
    known = known_answers(vocabulary, texts)
    sought = [text for text in texts if not _rejected(known[text])]
    suggested = _suggested(vocabulary, sought, max((query.limit for query in queries.values()), default=0))
    ranked = {text: _ranked(known[text], suggested.get(text, {})) for text in texts}
    concepts = usable(vocabulary, {concept for scores in ranked.values() for concept in scores})
    return {
        key: [
            ScoredConcept(concepts[id], score, id == _sole_match(known[query.text]), reason)
            for id, (score, reason) in ranked.get(query.text, {}).items()
            if id in concepts
        ][: query.limit]
        for key, query in queries.items()
    }


def usable(vocabulary: Vocabulary, ids: Collection[int]) -> dict[int, Concept]:
    return vocabulary.concepts.active().filter(deprecated=False).in_bulk(ids)


def known_answers(vocabulary: Vocabulary, texts: Collection[str]) -> dict[str, list[KnownAnswer]]:
    """What tables and labels say of each text, in order of precedence."""
    keys = {text: key_of(text) for text in texts}
    found = defaultdict(list)
    for text, hit in match(texts, [vocabulary.pk], "en").items():
        found[text].append(
            KnownAnswer(Precedence.LABEL, hit.concepts, f"Matches the {Term.Tier(hit.tier).label}")
        )
    for precedence, table in _tables(vocabulary):
        for text, rules in answers(table.pk, keys).items():
            named = [rule.concept for rule in rules if rule.concept]
            here = tuple(each.pk for each in named if each.vocabulary_id == vocabulary.pk)
            if here or (precedence <= Precedence.KEYWORD_TABLE and not rules[0].replacement):
                found[text].append(
                    KnownAnswer(precedence, here, f"Mapped by curators in table {table}", not named)
                )
    for each in found.values():
        each.sort()
    return found


def _tables(vocabulary: Vocabulary) -> Iterator[tuple[Precedence, Table]]:
    properties = set(vocabulary.properties.values_list("pk", flat=True))
    consulted = set(
        Field.objects.filter(property__in=properties, active=True).values_list("table", flat=True)
    )
    for table in Table.objects.all():
        if table.property_id in properties or table.pk in consulted:
            yield Precedence.OWN_TABLE, table
        elif table.name == f"@{KEYWORD}":
            yield Precedence.KEYWORD_TABLE, table
        else:
            for_a_field = table.name.startswith("@") and not table.property_id
            yield Precedence.FIELD_TABLE if for_a_field else Precedence.OTHER_TABLE, table


def _deciding(known: list[KnownAnswer]) -> list[KnownAnswer]:
    """The answers of the best precedence. A field's own table never decides, since this is other data."""
    return [each for each in known if each.precedence == known[0].precedence != Precedence.FIELD_TABLE]


def _sole_match(known: list[KnownAnswer]) -> int | None:
    verdicts = {answer.concepts for answer in _deciding(known)}
    return concepts[0] if len(verdicts) == 1 and len(concepts := verdicts.pop()) == 1 else None


def _rejected(known: list[KnownAnswer]) -> bool:
    return {answer.rejected for answer in _deciding(known)} == {True}


def _ranked(
    known: list[KnownAnswer], suggested: dict[int, tuple[float, str]]
) -> dict[int, tuple[float, str]]:
    scores: dict[int, tuple[float, str]] = {}
    for answer in known:
        for concept in answer.concepts:
            scores.setdefault(concept, (CERTAIN if answer in _deciding(known) else _OVERRULED, answer.reason))
    return scores | {concept: rest for concept, rest in suggested.items() if concept not in scores}


def _suggested(
    vocabulary: Vocabulary, texts: list[str], limit: int
) -> dict[str, dict[int, tuple[float, str]]]:
    from mappings.suggestions.catalogue import CATALOGUE
    from vocabularies.similarity.index import Preference

    index, meanings = CATALOGUE.current()
    asked = [(text, Preference([vocabulary.pk], elsewhere=0)) for text in texts]
    found, learnt = index.search_many(asked, max(limit, CONSIDERED), meanings), learnt_weights()
    return {
        text: {
            hit.concept: (max(round(sure * _BEST_SUGGESTION, 1), 0.1), hit.reason)
            for hit, sure in zip(hits, confidences(text, "", hits, learnt), strict=True)
            if hit.score
        }
        for text, hits in zip(texts, found, strict=True)
    }
