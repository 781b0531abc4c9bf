"""Which automatic matches are the likeliest to be wrong."""

from bisect import bisect_left
from collections import defaultdict

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When
from django.db.models.functions import Length
from django.db.models.lookups import LessThanOrEqual

from kgportal.text import key_of
from mappings.models import Link, Term
from vocabularies.models import Concept

LONGEST_SHORT = 4
_MOST_RIVALLED = 1000

RIVALLED, SHORT, INDIRECT, PLAIN = range(4)
"""The levels of doubt, the greatest first."""


def automatic_matches() -> QuerySet[Term]:
    """The value of an approved candidate needs no rule, yet a curator has decided it."""
    approved = Link.objects.filter(term=OuterRef("pk"), concept__key=OuterRef("key"))
    return Term.objects.used().filter(~Exists(approved), state=Term.State.MAPPED, rule=None)


def rivals() -> dict[int, int]:
    """By the id of a short value's term: a concept that it may abbreviate, instead of its match.

    That is one whose label it begins, and which other values use more than they do the matched concept.
    """
    short = automatic_matches().filter(_short()).values_list("id", "key", "links__concept", "uses")
    rows = list(short)
    by_key: dict[tuple[str, int], int] = defaultdict(int)
    for _, key, concept, uses in rows:
        by_key[key, concept] += uses
    in_use = Concept.objects.active().filter(uses__gt=0).values_list("id", "vocabulary", "label", "uses")
    concepts = {id: (vocabulary, key_of(label), uses, id) for id, vocabulary, label, uses in in_use if rows}
    ordered = sorted(concepts.values())
    found = {}
    for term, key, concept, _ in rows:
        if concept not in concepts:
            continue
        vocabulary, _, uses, _ = concepts[concept]
        start, stop = (bisect_left(ordered, (vocabulary, bound)) for bound in (key, key + "\U0010ffff"))
        others = [(each[2], each[3]) for each in ordered[start:stop] if each[3] != concept]
        if others and max(others)[0] > uses - by_key[key, concept]:
            found[term] = max(others)[1]
    return dict(list(found.items())[:_MOST_RIVALLED])


def doubtful_first(terms: QuerySet[Term], rivalled: dict[int, int]) -> QuerySet[Term]:
    level = Case(
        When(pk__in=list(rivalled), then=RIVALLED),
        When(_short(), then=SHORT),
        When(tier__in=[Term.Tier.OTHER_LANGUAGE, Term.Tier.SYNONYM], then=INDIRECT),
        default=PLAIN,
    )
    return terms.annotate(doubt=level).order_by("doubt", "-uses", "id")


def _short() -> Q:
    """A few letters that are not the concept's own label: a code or an abbreviation."""
    named = Link.objects.filter(term=OuterRef("pk"), concept__label__iexact=OuterRef("text"))
    return Q(LessThanOrEqual(Length("text"), LONGEST_SHORT), ~Exists(named))
