"""Stored usage counts, which pages read instead of counting rows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypedDict, TypeVar

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from kgportal.db import bulk
from mappings.models import KEYWORD, Field, Link, Term
from mappings.models.terms import TermQuerySet
from mappings.signals import repeats_wanted
from vocabularies.models import Concept

K = TypeVar("K")

_COUNTED_AS = {
    Term.State.MAPPED: "matched",
    Term.State.CANDIDATE: "candidates",
    Term.State.IGNORED: "ignored",
    **dict.fromkeys(Term.WAITING, "waiting"),
}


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
    for some in bulk.batched(concepts):
        bulk.set_numbers(Concept, "uses", changed_counts(Concept.objects.filter(id__in=bulk.each_of(some))))


def changed_counts(concepts: QuerySet[Concept]) -> dict[int, int]:
    """The uses of those concepts whose stored number is wrong: the rows that hold any of their terms."""
    sums = concepts.values("id", "uses").annotate(
        total=Coalesce(Sum("links__term__uses"), 0), terms=Count("links", filter=Q(links__term__uses__gt=0))
    )
    rows = list(sums.filter(~Q(uses=F("total")) | Q(terms__gt=1)).values_list("id", "uses", "total", "terms"))
    excess = _repeats(sharing_rows([id for id, *_, terms in rows if terms > 1]))
    counts = ((id, old, max(total - excess[id], 1) if terms > 1 else total) for id, old, total, terms in rows)
    return {id: new for id, old, new in counts if new != old}


def sharing_rows(
    concepts: Collection[int], coming: Mapping[int, int] | None = None
) -> list[tuple[int, frozenset[int]]]:
    """Each group of a concept's terms that may share a row, as only those of one dataset can.

    `coming` has the uses that are still to be added to some terms.
    """
    links, more = Link.objects.filter(concept__in=bulk.each_of(concepts)), coming or {}
    rows = links.values_list("concept", "term", "term__field__mapping", "term__uses")
    return _by_dataset(
        (owner, term, mapping, uses + more.get(term, 0)) for owner, term, mapping, uses in rows
    )


def rows_holding(groups: Mapping[K, Collection[int]]) -> Counter[K]:
    """For each group of terms' ids, how many published rows hold any of them."""
    terms = Term.objects.filter(id__in=bulk.each_of({id for ids in groups.values() for id in ids}))
    known = {row[0]: row for row in terms.values_list("id", "field__mapping", "uses")}
    members = [(owner, *known[id]) for owner, ids in groups.items() for id in ids if id in known]
    rows = Counter[K]()
    for owner, *_, uses in members:
        rows[owner] += uses
    return rows - _repeats(_by_dataset(members))


def _by_dataset(members: Iterable[tuple[K, int, int, int]]) -> list[tuple[K, frozenset[int]]]:
    """An owner's several used terms in one dataset, from each term's owner, id, mapping and uses."""
    spellings = defaultdict(list)
    for owner, term, mapping, uses in members:
        if uses:  # As a condition it would mislead PostgreSQL, whose statistics are from before the run.
            spellings[owner, mapping].append(term)
    return [(owner, frozenset(terms)) for (owner, _), terms in spellings.items() if len(terms) > 1]


def _repeats(groups: list[tuple[K, frozenset[int]]]) -> Counter[K]:
    """By how many the uses of each owner's terms exceed its rows."""
    excess = Counter[K]()
    answers: list[Any] = repeats_wanted.send(Term, groups={terms for _, terms in groups}) if groups else []
    for _, found in answers:
        for owner, terms in groups:
            excess[owner] += found[terms]
    return excess


def shown_fields(fields: QuerySet[Field]) -> QuerySet[Field]:
    """Those of the current mappings, and those of earlier versions whose values the graph still shows."""
    return fields.filter(Q(active=True) | Exists(Term.objects.used().filter(field=OuterRef("pk"))))


def coverage(fields: QuerySet[Field]) -> dict[Field, Coverage]:
    """The coverage, as it stands, of those of the fields that take concepts."""
    wanted = list(fields.filter(property__kind="concept").select_related("property"))
    counts = counts_by_field(Term.objects.of_fields(wanted))
    numbers = [name for name, type in Coverage.__annotations__.items() if type is int]
    return {
        field: Coverage(
            field=field.name,
            property=field.property.name,
            **{name: counts[field.pk][name] for name in numbers},  # type: ignore[typeddict-item]
        )
        for field in wanted
    }


def counts_by_field(terms: TermQuerySet) -> defaultdict[int, Counter[str]]:
    """The numbers of a `Coverage`, by the field's id. The values that are not resolved yet are `pending`."""
    counts, used = defaultdict[int, Counter[str]](Counter), terms.used()
    for field, state, uses, distinct in used.values_list("field", "state").annotate(Sum("uses"), Count("pk")):
        counts[field].update({"values": uses, _COUNTED_AS.get(state, "pending"): uses, "distinct": distinct})
        counts[field]["distinct_matched"] += distinct if state == Term.State.MAPPED else 0
    for field, uses in used.filter(intended()).values_list("field").annotate(Sum("uses")):
        counts[field]["intended"] = uses
    return counts
