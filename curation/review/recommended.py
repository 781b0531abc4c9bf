"""The recommendations for the part of the queue that a curator is looking at."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from curation.review.filters import Filter
from mappings.models import Recommendation, Term


def recommendations(chosen: Filter) -> QuerySet[Any]:
    """One for each item, with its `uses`, the surest first. `upkeep.keep_up` makes them current."""
    twins = Term.objects.filter(
        key=OuterRef("term__key"),
        text=OuterRef("value"),
        field__property=OuterRef("term__field__property"),
        state=OuterRef("term__state"),
    )
    total = twins.values("text").annotate(total=Sum("uses")).values("total")
    wanted = Q(Exists(chosen.candidates().filter(pk=OuterRef("concept"))))
    wanted |= Q(term__in=chosen.values().values("pk"))
    wanted |= Q(term__in=chosen.hiding().values("pk"), action=Recommendation.Action.MAP)
    found = Recommendation.objects.filter(wanted).defer("evidence")
    return found.annotate(uses=Coalesce("concept__uses", Subquery(total))).order_by(
        "-confidence", "-uses", "id"
    )
