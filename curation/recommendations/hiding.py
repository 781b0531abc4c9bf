"""Values that count as matched, but only by a concept outside their property's vocabularies.

`Greek` in a language field matches an old keyword, so it makes no candidate and never waits.
"""

from django.db.models import Min, QuerySet

from mappings.decisions.values import hides
from mappings.models import Term


def hiding() -> QuerySet[Term]:
    """One term for each property and text."""
    found = Term.objects.used().filter(hides())
    firsts = found.values("field__property", "text").annotate(first=Min("pk")).values("first")
    return Term.objects.filter(pk__in=firsts)
