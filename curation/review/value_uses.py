"""The uses of a value that has no candidate: the rows that hold it in any field of its property."""

from collections import defaultdict

from django.db.models import Case, Count, IntegerField, QuerySet, Subquery, Sum, When

from kgportal.db.bulk import each_of
from mappings.models import Field, Term
from mappings.resolution.usage import rows_holding


def value_uses(terms: QuerySet[Term], twins: QuerySet[Term], id: str = "pk") -> Case:
    """For a query in which `id` is one of `terms`. `twins` is a subquery for all the terms of its value."""
    cases = (When(**{f"{id}__in": each_of(ids)}, then=uses) for uses, ids in _sharing_rows(terms).items())
    total = Subquery(twins.values("text").annotate(total=Sum("uses")).values("total"))
    return Case(*cases, default=total, output_field=IntegerField())


def _sharing_rows(terms: QuerySet[Term]) -> dict[int, list[int]]:
    """By their value's uses, the terms whose sum may be too high: a source has two fields for them."""
    fields = Field.objects.filter(property__kind="concept").values("mapping", "property").order_by()
    properties = list(fields.annotate(n=Count("pk")).filter(n__gt=1).values_list("property", flat=True))
    keys = terms.filter(field__property__in=properties).values("key")
    alike = Term.objects.used().filter(field__property__in=properties, key__in=keys)
    values = defaultdict(list)
    for id, property, text, state in alike.values_list("id", "field__property", "text", "state"):
        values[property, text, state in Term.WAITING].append(id)
    found: dict[int, list[int]] = defaultdict(list)
    for value, uses in rows_holding({value: ids for value, ids in values.items() if len(ids) > 1}).items():
        found[uses] += values[value]
    return found
