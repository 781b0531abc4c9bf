"""/api/concept-search."""

from collections import Counter, defaultdict

from django.db.models import Case, Count, Q, When
from django.db.models.functions import Length, Lower
from django.http import HttpRequest

from exchange.marketplace.codes import served
from exchange.marketplace.server.properties import label_of
from exchange.marketplace.server.protocol import Json, flag, paged, several
from exchange.marketplace.server.shapes import MarketplaceJson
from kgportal.errors import PortalError
from kgportal.text import clean, key_of
from mappings.models import Property
from vocabularies.models import Concept, Wording
from vocabularies.skos.search_keys import search_form

MOST_WORDS = 12


def search(request: HttpRequest) -> Json:
    query, order = request.GET.get("q", ""), request.GET.get("order", "").lower() or "score"
    if order not in ("score", "label"):
        raise PortalError("The parameter 'order' must be score or label.")
    if flag(request, "advanced"):
        raise PortalError("Solr's query syntax (advanced=true) is not supported.")
    text, types = clean(query)[:2000].strip("*"), several(request, "types")
    flags = [value.lower() for value in several(request, "f.candidate")]
    if set(flags) - {"true", "false"}:
        raise PortalError("The parameter 'f.candidate' must be true or false.")

    allowing: dict[int, list[str]] = defaultdict(list)
    for name, vocabulary in Property.objects.exclude(vocabularies=None).values_list("name", "vocabularies"):
        allowing[vocabulary].append(name)
    found = served().filter(_matching(text))
    by_type: Counter[str] = Counter()
    by_flag: Counter[str] = Counter()
    for vocabulary, status, count in found.values_list("vocabulary", "status").annotate(Count("id")):
        candidate = str(status == Concept.Status.CANDIDATE).lower()
        if not flags or candidate in flags:
            by_type.update(dict.fromkeys(allowing[vocabulary], count))
        if not types or set(types).intersection(allowing[vocabulary]):
            by_flag[candidate] += count
    if types:
        found = found.filter(vocabulary__in=[id for id, names in allowing.items() if set(names) & set(types)])
    if len(set(flags)) == 1:
        found = found.filter(status=Concept.Status.CANDIDATE if "true" in flags else Concept.Status.ACTIVE)
    rank = Case(
        When(Q(label__iexact=text) | Q(uri=text), then=0),
        When(label__istartswith=text, then=1),
        When(label__icontains=text, then=2),
        default=3,
    )
    best_first = [rank, Length("label")] if text and order == "score" else []
    envelope, part = paged(
        request, found.select_related("vocabulary").order_by(*best_first, Lower("label"), "id")
    )
    shapes = MarketplaceJson().plain(part)
    return envelope | {
        "q": query,
        "concepts": [
            shapes[each.uri]
            | {
                "vocabulary": {"code": each.vocabulary.code},
                "types": [{"code": name} for name in allowing[each.vocabulary_id]],
            }
            for each in part
        ],
        "types": {
            name: {"code": name, "label": label_of(name), "count": by_type[name], "checked": name in types}
            for name in sorted({name for names in allowing.values() for name in names})
        },
        "facets": {
            "candidate": {name: {"count": count, "checked": name in flags} for name, count in by_flag.items()}
        },
    }


def _matching(text: str) -> Q:
    if not text:
        return Q()
    found = Q(uri=text) | Q(label__icontains=text) | Q(uri__endswith=f"/{text}")
    found |= Q(details__definition__icontains=text)
    found |= Q(*(Q(key__contains=word) for word in key_of(text).split()[:MOST_WORDS]))
    if words := search_form(text).split()[:MOST_WORDS]:
        found |= Q(pk__in=Wording.objects.filter(*(Q(text__contains=word) for word in words)).values("pk"))
    return found
