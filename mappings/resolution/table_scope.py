"""Which fields and values a table applies to, and the order of precedence among tables."""

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Sum, When

from mappings.models import KEYWORD, Field, Link, Rule, Table, Term
from mappings.resolution.usage import intended

SETTLED = (Term.State.MAPPED, Term.State.IGNORED)


def rank(table: Table) -> int:
    """Lower answers first: a single field's, one that a mapping names, a property's, then `keyword`'s."""
    if table.property_id is None:
        return 0 if table.name.startswith("@") else 1
    return 3 if table.name == f"@{KEYWORD}" else 2


def precedence(table: Table, match: str, position: float) -> tuple[int, int, float]:
    """Of the rules that cover a value, the lowest answers."""
    return rank(table), Rule.Match.values.index(match), position


def own_table(field: Field) -> Table:
    """The table for this field alone, which is unsaved until it gains a rule."""
    name = Table.name_for_field(field.mapping.name, field.name)
    return Table.objects.filter(name=name).first() or Table(name=name)


def table_or_own(name: str) -> Table | None:
    table = Table.objects.filter(name=name).first() or Table(name=name)
    return table if table.pk or (rank(table) == 0 and fields_of(table).exists()) else None


def fields_of(table: Table) -> QuerySet[Field]:
    if table.property_id:
        return Field.objects.filter(property=table.property_id)
    if rank(table) == 0:
        rows = Field.objects.values_list("id", "mapping__name", "name")
        return Field.objects.filter(
            pk__in=[id for id, *of in rows if Table.name_for_field(*of) == table.name]
        )
    return Field.objects.filter(table__name=table.name)


def terms_of(table: Table) -> QuerySet[Term]:
    """The values in use that consult a table, unless an earlier one answers."""
    reach = Q(field__in=fields_of(table))
    if rank(table) == 3:
        as_keyword = Link.objects.filter(term=OuterRef("pk"), property=table.property_id)
        reach |= Q(state=Term.State.CANDIDATE) | Q(rule__table=table) | Q(Exists(as_keyword), rule=None)
    return Term.objects.used().filter(reach)


def unmatched_first(terms: QuerySet[Term]) -> QuerySet[Term]:
    return terms.order_by(Case(When(state__in=SETTLED, then=1), default=0), "-uses", "id")


def totals(terms: QuerySet[Term]) -> dict[str, int]:
    """A value counts once for each row that holds it."""
    uses = dict(terms.order_by().values_list("state").annotate(Sum("uses")))
    matched, ignored = (uses.get(state, 0) for state in SETTLED)
    values = sum(uses.values())
    own = terms.filter(intended()).aggregate(uses=Sum("uses", default=0))["uses"]
    counts = {"values": values, "matched": matched, "intended": own, "ignored": ignored}
    return counts | {"open": values - matched - ignored}
