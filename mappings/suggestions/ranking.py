"""Suggestions as pages and the API show them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings

from kgportal.db.bulk import batched
from kgportal.errors import NotReadyError, PortalError, did_you_mean
from kgportal.text import key_of
from mappings.models import KEYWORD, Calibration, Property
from mappings.suggestions.authorities import joined, offered
from mappings.suggestions.confidence import CONSIDERED, Weights, confidences, strength_of
from mappings.suggestions.obsolete_terms import successors_of
from mappings.suggestions.paths import paths_of
from vocabularies.models import KEYWORD_VOCABULARY, Concept
from vocabularies.similarity.entries import ConceptText, Hit, TextKind

if TYPE_CHECKING:
    from vocabularies.similarity.index import Preference

# Any concept can be a keyword, so the keywords' own vocabulary only wins between near equals.
_OUTSIDE_KEYWORDS = 0.95


class Ask(NamedTuple):
    value: str
    property: Property | str | None = None
    """Empty stands for any. So does None, which also keeps the value from Reconciliation services."""
    choices: Sequence[int] = ()
    """The ids of the concepts that an ambiguous value matches."""
    context: Sequence[int] = ()
    """The ids of concepts that the records with this value also have."""
    blind: bool = False
    """Whether to rank as if this very value had never been decided."""


@dataclass(frozen=True)
class Suggestion:
    concept: Concept
    score: float
    reason: str
    path: tuple[str, ...]
    """The labels of its broader concepts, from the top."""
    confidence: float
    """The probability that a curator would map the value to it."""

    @property
    def definition(self) -> str:
        return self.concept.definition

    @property
    def strength(self) -> str:
        return strength_of(self.confidence)


def suggest(
    value: str, property: Property | str | None = None, limit: int = 5, choices: Sequence[int] = ()
) -> list[Suggestion]:
    """The best concepts from all vocabularies, favouring the property's. All `choices` come first."""
    return suggest_many([Ask(value, property or "", choices)], limit)[0]


def suggest_many(asks: Iterable[Ask], limit: int = 5) -> list[list[Suggestion]]:
    """The suggestions for each of a page of values, in as many queries as for one."""
    asks = list(asks)
    # The confidence in a concept depends on its rivals, however few are asked for.
    ranked, learnt = rank(asks, max(limit, CONSIDERED)), learnt_weights()
    kept = []
    for ask, hits in zip(asks, ranked, strict=True):
        sure = confidences(ask.value, str(ask.property or ""), hits, learnt, ask.choices)
        kept.append(list(zip(hits, sure, strict=True))[: max(limit, len(ask.choices))])
    usable = Concept.objects.suggestible().select_related("vocabulary")
    concepts = usable.in_bulk({hit.concept for hits in kept for hit, _ in hits})
    paths = paths_of(concepts)
    return [
        [
            Suggestion(concepts[hit.concept], hit.score, hit.reason, paths[hit.concept], round(sure, 3))
            for hit, sure in hits
            if hit.concept in concepts
        ]
        for hits in kept
    ]


def learnt_weights() -> Weights:
    """What the portal's own decisions add to the starting weights of confidence."""
    return Calibration.objects.values_list("weights", flat=True).first() or {}


def rank(asks: Sequence[Ask], limit: int = 5) -> list[list[Hit]]:
    """What `suggest_many` finds, with the ranker's signals and without reading the concepts."""
    own = _hits(asks, limit)
    answers = offered([(ask.value, None if ask.property is None else str(ask.property)) for ask in asks])
    heirs = successors_of([ask.value for ask in asks])
    return [
        _choices_first(ask, joined(hits, [*offers, *replacing], limit), limit)
        for ask, hits, offers, replacing in zip(asks, own, answers, heirs, strict=True)
    ]


def require_model() -> None:
    """Raise `NotReadyError` while the model or its vectors are on their way; not if it is off or failed."""
    if settings.KGPORTAL_EMBEDDING_MODEL:
        from mappings.suggestions.catalogue import CATALOGUE
        from mappings.suggestions.embeddings import hurry

        if CATALOGUE.current()[1] is None:
            hurry()  # Also when a failed download is tried again, which nobody waits for.
            if CATALOGUE.embeddings.coming:
                raise NotReadyError(
                    "The embedding model is still reading the vocabularies. Try again shortly."
                )


def notice() -> str:
    """Why the latest suggestions did without the embedding model, if one is set; else nothing."""
    if not settings.KGPORTAL_EMBEDDING_MODEL:
        return ""
    from mappings.suggestions.catalogue import CATALOGUE

    return CATALOGUE.embeddings.notice


def _hits(asks: Sequence[Ask], limit: int) -> list[list[Hit]]:
    from mappings.suggestions.catalogue import CATALOGUE
    from vocabularies.similarity.index import ANYWHERE, Question

    names = [str(ask.property or "") for ask in asks]
    aims = _aims(set(names) - {""})
    keys = [key_of(ask.value) if ask.blind else "" for ask in asks]
    approved = defaultdict(list)
    for some in batched(set(keys) - {""}):
        for key, concept in Concept.objects.active().filter(key__in=some).values_list("key", "pk"):
            approved[key].append(concept)
    questions = [
        Question(
            ask.value,
            aims.get(name, ANYWHERE),
            ask.context,
            approved[key],
            partial(_recalls, key) if key else None,
        )
        for ask, name, key in zip(asks, names, keys, strict=True)
    ]
    index, meanings = CATALOGUE.current()
    return index.search_many(questions, limit, meanings)


def _recalls(key: str, entry: ConceptText) -> bool:
    return entry.kind is TextKind.REMEMBERED and key_of(entry.text) == key


def _aims(properties: set[str]) -> dict[str, "Preference"]:
    from vocabularies.similarity.index import Preference

    if not properties:
        return {}
    known: dict[str, set[int]] = {}
    keywords = None
    for name, vocabulary, code in Property.objects.values_list("name", "vocabularies", "vocabularies__code"):
        known.setdefault(name, set()).update([vocabulary] if vocabulary else [])
        keywords = vocabulary if code == KEYWORD_VOCABULARY else keywords
    if unknown := min(properties - known.keys(), default=None):
        raise PortalError(f"There is no property '{unknown}'.{did_you_mean(unknown, known)}")
    return {
        name: Preference(known[name], _OUTSIDE_KEYWORDS)
        if name == KEYWORD
        else Preference(known[name], last_resort=keywords if known[name] - {keywords} else None)
        for name in properties
    }


def _choices_first(ask: Ask, hits: list[Hit], limit: int) -> list[Hit]:
    chosen = {hit.concept: hit._replace(score=1.0) for hit in hits if hit.concept in ask.choices}
    for concept in ask.choices:
        chosen.setdefault(concept, Hit(concept, 1.0, "One of the concepts that the value matches"))
    others = [hit for hit in hits if hit.concept not in chosen]
    return [*chosen.values(), *others][: max(limit, len(chosen))]
