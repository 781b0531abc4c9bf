"""Stored usage counts, which pages read instead of counting rows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypedDict

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Greatest

from kgportal.db.bulk import batched, each_of
from mappings.models import KEYWORD, Field, Link, Term
from mappings.signals import repeats_wanted
from vocabularies.models import Concept


class Coverage(TypedDict):
    """How the values of one field resolve. A value counts once for each row that holds it."""

    field: str
    property: str
    values: int
    matched: int
    intended: int
    """Of those matched, the ones in a vocabulary of the field's property."""
    candidates: int
    ignored: int
    waiting: int
    distinct: int
    distinct_matched: int


def intended() -> Q:
    """That a term is matched in a vocabulary of its property. Any concept serves as a keyword."""
    own = Link.objects.filter(term=OuterRef("pk"), property=OuterRef("field__property"))
    return Q(state=Term.State.MAPPED) & (Q(field__property__name=KEYWORD) | Q(Exists(own)))


def recount(concepts: Iterable[int]) -> None:
    for some in batched(concepts):
        recount_all(Concept.objects.filter(id__in=some))


def recount_all(concepts: QuerySet[Concept]) -> None:
    """A concept's uses are the rows that hold any of its terms. Only one dataset's terms can share a row."""
    links = Link.objects.filter(concept=OuterRef("pk")).values("concept")
    concepts.update(uses=Coalesce(Subquery(links.annotate(total=Sum("term__uses")).values("total")), 0))
    spellings = defaultdict(list)
    used = Link.objects.filter(concept__in=concepts, term__uses__gt=0)
    for concept, mapping, term in used.values_list("concept", "term__field__mapping", "term"):
        spellings[concept, mapping].append(term)
    pairs = [(term, concept) for (concept, _), terms in spellings.items() if len(terms) > 1 for term in terms]
    by_excess = defaultdict(list)
    answers: list[Any] = repeats_wanted.send(Term, pairs=pairs) if pairs else []
    for _, repeats in answers:
        for concept, excess in repeats:
            by_excess[excess].append(concept)
    for excess, ids in by_excess.items():
        Concept.objects.filter(id__in=each_of(ids)).update(uses=Greatest(F("uses") - excess, 1))


def shown_fields(fields: QuerySet[Field]) -> QuerySet[Field]:
    """Those of the current mappings, and those of earlier versions whose values the graph still shows."""
    return fields.filter(Q(active=True) | Exists(Term.objects.used().filter(field=OuterRef("pk"))))


def coverage(fields: QuerySet[Field]) -> dict[Field, Coverage]:
    """The coverage, as it stands, of those of the fields that take concepts."""
    wanted = list(fields.filter(property__kind="concept").select_related("property"))
    mapped = Q(state=Term.State.MAPPED)
    totals = {
        "values": Sum("uses"),
        "matched": Sum("uses", filter=mapped),
        "intended": Sum("uses", filter=intended()),
        "candidates": Sum("uses", filter=Q(state=Term.State.CANDIDATE)),
        "ignored": Sum("uses", filter=Q(state=Term.State.IGNORED)),
        "waiting": Sum("uses", filter=Q(state__in=Term.WAITING)),
        "distinct": Count("id"),
        "distinct_matched": Count("id", filter=mapped),
    }
    rows: dict[int, Any] = {
        row["field"]: row
        for row in Term.objects.used().filter(field__in=wanted).values("field").annotate(**totals)
    }
    return {
        field: Coverage(
            field=field.name,
            property=field.property.name,
            **{name: rows.get(field.pk, {}).get(name) or 0 for name in totals},  # type: ignore[typeddict-item]
        )
        for field in wanted
    }
