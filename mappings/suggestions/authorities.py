"""The answers of Reconciliation services, among the ranker's own suggestions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rapidfuzz.fuzz import token_sort_ratio

from kgportal.text import key_of
from mappings.models import Property
from vocabularies.authorities.offers import Offer, notice_of, offers_for
from vocabularies.models import Authority
from vocabularies.similarity.entries import Hit

_SURE, _SAME_NAME, _FIRST, _MOST_IF_UNLIKE = 0.95, 0.9, 0.5, 0.8
_EACH_PLACE = 0.9


def offered(values: Sequence[tuple[str, str | None]]) -> list[list[Hit]]:
    """For each value and its property, what the services have answered so far. A worker asks for the rest.

    A service hears of the values of the properties that name it or, if none does, of all. Every service
    hears of a value whose property is empty, and none of one whose property is None.
    """
    hits: list[list[Hit]] = [[] for _ in values]
    if all(property is None for _, property in values):
        return hits
    authorities = list(Authority.objects.select_related("vocabulary"))
    served: dict[int, set[str]] = defaultdict(set)
    for name, vocabulary in Property.objects.values_list("name", "vocabularies") if authorities else ():
        served[vocabulary] |= {name, ""}
    for authority in authorities:
        properties = served.get(authority.vocabulary_id)
        asked = {
            place: value
            for place, (value, property) in enumerate(values)
            if property is not None and (properties is None or property in properties)
        }
        answers = offers_for(authority, asked.values())
        for place, value in asked.items():
            hits[place] += _hits(value, answers.get(value, []), str(authority.vocabulary))
    return hits


def _hits(value: str, offers: Sequence[Offer], service: str) -> Iterator[Hit]:
    """Each service scores on a scale of its own, so only its order and its `match` count, and the names."""
    names = [key_of(offer.concept.label) for offer in offers]
    namesakes, ceiling = names.count(key := key_of(value)), 1.0
    is_settled = sum(offer.match for offer in offers) == 1
    for place, (offer, name) in enumerate(zip(offers, names, strict=True)):
        spelling = token_sort_ratio(key, name) / 100
        if offer.match and is_settled:
            score, chance, reason = _SURE, _SURE, f"{service} is sure of it"
            spelling = 1.0  # If not its name, then a synonym that the service does not tell.
        elif name == key:
            score, reason = _SAME_NAME if namesakes == 1 else _MOST_IF_UNLIKE, f"Same name in {service}"
            chance = (1 - _SURE if is_settled else _MOST_IF_UNLIKE) / namesakes
        else:
            score = min(ceiling, max(_MOST_IF_UNLIKE * spelling, 0 if place else _FIRST))
            chance = score**2 / (place + 1) * (1 - _SURE if is_settled or namesakes else _MOST_IF_UNLIKE)
            reason = f"Suggested by {service}"
        ceiling = min(ceiling, score) * _EACH_PLACE
        yield Hit(offer.concept.pk, score, reason, chance, spelling)


def joined(own: Sequence[Hit], others: Sequence[Hit], limit: int) -> list[Hit]:
    """The best of both. Between equals, a concept that the portal has comes first."""
    best: dict[int, Hit] = {}
    for hit in sorted([*own, *others], key=lambda hit: -hit.score) if others else own:
        best.setdefault(hit.concept, hit)
    return list(best.values())[:limit]


def services_notice() -> str:
    """Which services' suggestions are still missing, and why; or nothing."""
    return " ".join(filter(None, map(notice_of, Authority.objects.select_related("vocabulary"))))
