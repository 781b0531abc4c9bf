"""The recommendations for the part of the queue that a curator is looking at."""

from typing import Any

from django.db.models import Exists, IntegerField, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.db.models.lookups import In

from curation.review.filters import Filter
from curation.review.value_uses import value_uses
from mappings.models import Recommendation, Term


def recommendations(chosen: Filter) -> QuerySet[Any]:
    """One for each item, with its `uses`, the surest first. `upkeep.keep_up` makes them current."""
    both_wait = Q(In(OuterRef("term__state"), Term.WAITING), state__in=Term.WAITING)
    twins = Term.objects.filter(
        both_wait | Q(state=OuterRef("term__state")),
        key=OuterRef("term__key"),
        text=OuterRef("value"),
        field__property=OuterRef("term__field__property"),
    )
    total = value_uses(Term.objects.filter(recommendation__isnull=False), twins, "term")
    wanted = Q(Exists(chosen.candidates().filter(pk=OuterRef("concept"))))
    wanted |= Q(term__in=chosen.values().values("pk"))
    wanted |= Q(term__in=chosen.hiding().values("pk"), action=Recommendation.Action.MAP)
    found = Recommendation.objects.filter(wanted).defer("evidence")
    return found.annotate(uses=Coalesce("concept__uses", total, output_field=IntegerField())).order_by(
        "-confidence", "-uses", "id"
    )
