"""Which part of the queue a curator is looking at."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from django import forms
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from curation.recommendations.hiding import hiding
from curation.review.value_uses import value_uses
from ingest.models import LogEntry, TermCountChange
from kgportal.text import key_of, spelling_of
from kgportal.web.forms import cleaned
from mappings.models import Field, Link, Recommendation, Term
from mappings.suggestions.confidence import LIKELY, POSSIBLE, STRONG
from vocabularies.models import Concept
from vocabularies.models.concepts import ConceptQuerySet

_NUMBER = "[0-9][0-9.,]*"


@dataclass(frozen=True)
class Band:
    label: str
    least: float
    below: float | None = None

    def of(self, column: str) -> Q:
        limit = Q() if self.below is None else Q(**{f"{column}__lt": self.below})
        return Q(**{f"{column}__gte": self.least}) & limit


USES = {
    "100": Band("100 or more", 100),
    "10": Band("10 to 99", 10, 100),
    "2": Band("2 to 9", 2, 10),
    "1": Band("Once", 1, 2),
    "0": Band("Only posted", 0, 1),
}
SCORES = {
    "strong": Band("Strong", STRONG),
    "likely": Band("Likely", LIKELY, STRONG),
    "possible": Band("Possible", POSSIBLE, LIKELY),
    "none": Band("Weak or none", 0, POSSIBLE),
}
KINDS = {
    "candidate": "Candidates",
    "exact": "Exact matches",
    "variants": "With variants",
    "ambiguous": "Ambiguous",
    "stale": "Concept vanished",
    "unmatched": "Unmatched",
}
ORDERS = {"": "Most used first", "score": "Best score first", "label": "Alphabetical"}


class FilterForm(forms.Form):
    q = forms.CharField(required=False, max_length=1000)
    source = forms.CharField(required=False)
    property = forms.CharField(required=False)
    run = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    use = forms.ChoiceField(required=False, choices=[(name, name) for name in USES])
    score = forms.ChoiceField(required=False, choices=[(name, name) for name in SCORES])
    kind = forms.ChoiceField(required=False, choices=KINDS)
    order = forms.ChoiceField(required=False, choices=ORDERS)


def having(text: str) -> Q:
    """Keys that contain the text, in which a `#` by itself stands for any number."""
    # A candidate keeps the key that it was made with, which may have curly quotes or dashes.
    return Q(*map(_containing, sorted({key_of(text), spelling_of(text)})), _connector=Q.OR)


def _containing(key: str) -> Q:
    pieces = re.split(r"(?<!\S)#(?!\S)", key)
    plain = Q(*(Q(key__contains=piece) for piece in pieces))
    return plain & Q(key__regex=_NUMBER.join(map(re.escape, pieces))) if len(pieces) > 1 else plain


def any_number(text: str) -> str:
    """The filter that finds `3 languages` and `21 languages` alike; nothing for a text without a number."""
    general = re.sub(rf"(?<!\S){_NUMBER}(?!\S)", "#", text)
    return general if general != text else ""


def _of_kind(kind: str) -> Q:
    """The condition on candidates."""
    if kind == "variants":
        grouped = Recommendation.objects.filter(
            Q(concept__uses__gt=0) | Q(concept__posted=True),
            cluster__gt="",
            concept__status=Concept.Status.CANDIDATE,
        ).values("cluster")
        several = grouped.annotate(size=Count("id")).filter(size__gt=1)
        return Q(recommendation__cluster__in=several.values("cluster"))
    return {"candidate": Q(), "exact": Q(recommendation__exact=True)}.get(kind, Q(pk__in=[]))


def twins() -> QuerySet[Term]:
    """A subquery for the terms with the outer term's text and property. Together they are one queue item."""
    return Term.objects.filter(
        key=OuterRef("key"), text=OuterRef("text"), field__property=OuterRef("field__property"), uses__gt=0
    ).exclude(state__in=[state for state in Term.State if state not in Term.WAITING])


@dataclass(frozen=True)
class Filter:
    """The queue's filters and order, as the query string gives them."""

    q: str = ""
    source: str = ""
    property: str = ""
    run: int | None = None
    use: str = ""
    score: str = ""
    kind: str = ""
    order: str = ""

    @classmethod
    def read(cls, query: Mapping[str, Any]) -> Self:
        return cls(**cleaned(FilterForm(query)))

    def narrows(self) -> bool:
        return self != Filter(order=self.order)

    def count(self) -> int:
        """Each side apart, which spares the database working out the columns of their union."""
        return self._concepts().count_awaiting() + self.values().count()

    def candidates(self) -> QuerySet[Concept]:
        return self._concepts().awaiting()

    def _concepts(self) -> ConceptQuerySet:
        found = Concept.objects.all()
        if self.q:
            found = found.filter(having(self.q))
        if self.source or self.property:
            held = Link.objects.filter(term__field__in=self.fields(), term__uses__gt=0)
            found = found.filter(pk__in=held.values("concept"))
        if self.run:
            found = found.filter(uri__in=LogEntry.objects.filter(run=self.run).values("concept"))
        if self.use:
            found = found.filter(USES[self.use].of("uses"))
        if self.score:
            found = found.filter(SCORES[self.score].of("recommendation__score"))
        return found.filter(_of_kind(self.kind)) if self.kind else found

    def values(self) -> QuerySet[Any]:
        """The first term of each waiting value, with the `total` of its uses."""
        first = Term.objects.waiting().exclude(Exists(twins().filter(pk__lt=OuterRef("pk"))))
        found = self._narrowed(first, twins())
        return found.filter(state=self.kind) if self.kind else found

    def hiding(self) -> QuerySet[Term]:
        """The values that match a keyword, though their property's vocabulary may have a concept for them."""
        found = hiding().none() if self.kind else hiding()
        same = Term.objects.used().filter(
            key=OuterRef("key"),
            text=OuterRef("text"),
            field__property=OuterRef("field__property"),
            state=OuterRef("state"),
        )
        return self._narrowed(found, same)

    def _narrowed(self, found: QuerySet[Term], same: QuerySet[Term]) -> QuerySet[Any]:
        """`same` is a subquery for all the terms that are one item with the outer one."""
        if self.q:
            found = found.filter(having(self.q))
        if self.source or self.property:
            found = found.filter(Exists(same.filter(field__in=self.fields())))
        if self.run:
            added = TermCountChange.objects.filter(run=self.run, change__gt=0).values("term")
            found = found.filter(Exists(same.filter(pk__in=added)))
        found = found.annotate(total=value_uses(found, same))
        if self.use:
            found = found.filter(USES[self.use].of("total"))
        return found.filter(SCORES[self.score].of("recommendation__score")) if self.score else found

    def fields(self) -> list[int]:
        wanted = {"mapping__dataset__name": self.source, "property__name": self.property}
        fields = Field.objects.filter(**{name: value for name, value in wanted.items() if value})
        return list(fields.values_list("id", flat=True))
