"""The uses of a value that has no candidate: the rows that hold it in any field of its property."""

from collections import defaultdict

from django.db.models import Case, Count, Exists, Expression, OuterRef, QuerySet, Subquery, Sum, When

from kgportal.db.bulk import each_of
from mappings.models import Field, Term
from mappings.resolution.usage import rows_holding


def value_uses(terms: QuerySet[Term], twins: QuerySet[Term], id: str = "pk") -> Expression | Subquery:
    """For a query in which `id` is one of `terms`. `twins` is a subquery for all the terms of its value.

    Those are the ones in the same state, or for a value that waits, all that wait.
    """
    total = Subquery(twins.values("text").annotate(total=Sum("uses")).values("total"))
    if not (repeated := _repeated(terms)):
        return total

    def among(ids: list[int], then: object) -> When:
        return When(**{f"{id}__in": each_of(ids)}, then=then)

    excess = Case(*(among(ids, count) for count, ids in repeated.items()))
    return total - Case(among([each for ids in repeated.values() for each in ids], excess), default=0)


def _repeated(terms: QuerySet[Term]) -> dict[int, list[int]]:
    """The terms of the values that a row holds in several fields, by how far that overstates their rows."""
    fields = Field.objects.filter(property__kind="concept").values("mapping", "property").order_by()
    properties = list(fields.annotate(n=Count("pk")).filter(n__gt=1).values_list("property", flat=True))
    used = Term.objects.used().filter(field__property__in=properties)
    others = used.filter(key=OuterRef("key"), text=OuterRef("text")).exclude(pk=OuterRef("pk"))
    keys = terms.filter(Exists(others), field__property__in=properties).values("key")
    values: dict[object, dict[int, int]] = defaultdict(dict)
    columns = ("id", "uses", "field__property", "text", "state")
    for id, uses, property, text, state in used.filter(key__in=keys).values_list(*columns):
        values[property, text, state in Term.WAITING or state][id] = uses
    found: dict[int, list[int]] = defaultdict(list)
    for value, rows in rows_holding(values).items():
        if excess := sum(values[value].values()) - rows:
            found[excess] += values[value]
    return found
