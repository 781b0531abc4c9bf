"""Which automatic matches are the likeliest to be wrong."""

from bisect import bisect_left
from collections import Counter
from itertools import islice

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Sum, When
from django.db.models.functions import Length
from django.db.models.lookups import LessThanOrEqual

from kgportal.text import key_of
from mappings.models import Link, Term

LONGEST_SHORT = 4
_MOST_RIVALLED = 1000

RIVALLED, SHORT, INDIRECT, PLAIN = range(4)
"""The levels of risk, the highest first."""


def automatic_matches() -> QuerySet[Term]:
    """The terms that matched without a rule, except approved candidates, which a curator has seen."""
    approved = Link.objects.filter(term=OuterRef("pk"), concept__key=OuterRef("key"))
    return Term.objects.used().filter(~Exists(approved), state=Term.State.MAPPED, rule=None)


def rivals() -> dict[int, int]:
    """For short values, by term id: a concept that the value may abbreviate, instead of its match.

    Its label begins with the value, and the field's other values name it more often than they name the match.
    """
    short = list(
        automatic_matches().filter(_short()).values_list("id", "field", "key", "links__concept", "uses")
    )
    in_use = Link.objects.filter(term__field__in={row[1] for row in short}, term__uses__gt=0)
    totals = in_use.filter(term__state=Term.State.MAPPED).values_list(
        "term__field", "concept__label", "concept"
    )
    ordered = sorted(
        (field, key_of(label), uses, concept)
        for field, label, concept, uses in totals.annotate(Sum("term__uses"))
    )
    otherwise = Counter({(field, concept): uses for field, _, uses, concept in ordered})
    for _, field, _, concept, uses in short:
        otherwise[field, concept] -= uses
    found = {}
    for term, field, key, concept, _ in short:
        start, stop = (bisect_left(ordered, (field, bound)) for bound in (key, key + "\U0010ffff"))
        others = [(otherwise[field, other], other) for *_, other in ordered[start:stop] if other != concept]
        if others and max(others)[0] > otherwise[field, concept]:
            found[term] = max(others)[1]
    return dict(islice(found.items(), _MOST_RIVALLED))


def riskiest_first(terms: QuerySet[Term], rivalled: dict[int, int]) -> QuerySet[Term]:
    """Without exact URIs and codes, which are hardly ever wrong, unless they have a rival."""
    terms = terms.filter(~Q(tier__in=[Term.Tier.URI, Term.Tier.CODE]) | Q(pk__in=list(rivalled)))
    level = Case(
        When(pk__in=list(rivalled), then=RIVALLED),
        When(_short(), then=SHORT),
        When(tier__in=[Term.Tier.OTHER_LANGUAGE, Term.Tier.SYNONYM], then=INDIRECT),
        default=PLAIN,
    )
    return terms.annotate(risk=level).order_by("risk", "-uses", "id")


def _short() -> Q:
    """A few letters that are not the concept's own label: a code or an abbreviation."""
    named = Link.objects.filter(term=OuterRef("pk"), concept__label__iexact=OuterRef("text"))
    return Q(LessThanOrEqual(Length("text"), LONGEST_SHORT), ~Exists(named))
