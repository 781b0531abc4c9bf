"""The concepts of the rows that hold a value, which hint at what the value means."""

from collections import Counter, defaultdict
from collections.abc import Collection

from ingest.models import TermUse
from kgportal.db.bulk import batched, each_of
from mappings.models import Link, Term
from vocabularies.models import Concept

_ROWS = 10
_CONCEPTS = 20


def contexts(terms: Collection[Term]) -> dict[int, list[int]]:
    """By a term's id, the commonest concepts of the other values in some of its rows."""
    beside = _terms_beside(terms)
    links = Link.objects.filter(term__in=each_of(set().union(*beside.values())))
    meant = defaultdict(list)
    # Given the status as a condition, SQLite would start from all active concepts.
    for term, concept, status in links.values_list("term", "concept", "concept__status"):
        meant[term] += [concept] if status == Concept.Status.ACTIVE else []
    return {
        term: [id for id, _ in Counter(id for other in others for id in meant[other]).most_common(_CONCEPTS)]
        for term, others in beside.items()
    }


def _terms_beside(terms: Collection[Term]) -> dict[int, list[int]]:
    """By a term's id, the other terms of a few of its rows, once for each row."""
    uses = TermUse.objects.live().values_list("term", "source_row")
    holders = defaultdict(list)
    pairs = list(uses.of([term.pk for term in terms if term.uses <= 50 * _ROWS]))
    for term in terms:
        if term.uses > 50 * _ROWS:  # Reading all of its rows would cost more than a query of its own.
            pairs += uses.of([term.pk])[:_ROWS]
    for id, row in sorted(pairs):
        holders[id].append(row)
    held = defaultdict(list)
    for some in batched({row for rows in holders.values() for row in rows[:_ROWS]}):
        for id, row in sorted(TermUse.objects.of_rows(some).values_list("term", "source_row")):
            held[row].append(id)
    return {
        id: [other for row in rows[:_ROWS] for other in held[row] if other != id]
        for id, rows in holders.items()
    }
