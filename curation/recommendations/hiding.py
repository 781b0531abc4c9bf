"""Values that count as matched, but only by a concept outside their property's vocabularies.

`Greek` in a language field matches an old keyword, so it makes no candidate and never waits.
"""

from django.db.models import Exists, Min, OuterRef, QuerySet

from mappings.models import Link, Term
from mappings.resolution.usage import intended


def hiding() -> QuerySet[Term]:
    """One term for each property and text. What a curator has decided for that property does not hide."""
    approved_for_it = Link.objects.filter(
        term=OuterRef("pk"), concept__recommendation__property=OuterRef("field__property__name")
    )
    found = Term.objects.used().filter(
        ~intended(), ~Exists(approved_for_it), state=Term.State.MAPPED, rule=None
    )
    firsts = found.values("field__property", "text").annotate(first=Min("pk")).values("first")
    return Term.objects.filter(pk__in=firsts)
