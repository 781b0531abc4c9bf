"""The concepts of the rows that hold a value, which hint at what the value means."""

from collections import Counter, defaultdict
from collections.abc import Collection

from ingest.store.reading import Store
from kgportal.db.bulk import each_of
from mappings.models import Link, Term
from vocabularies.models import Concept

_ROWS = 10
_CONCEPTS = 20


def contexts(terms: Collection[Term]) -> dict[int, list[int]]:
    """By a term's id, the commonest concepts of the other values in some of its rows."""
    beside = _terms_beside(terms)
    links = Link.objects.filter(term__in=each_of(set().union(*beside.values())))
    meant: dict[int, list[int]] = defaultdict(list)
    # Given the status as a condition, SQLite would start from all active concepts.
    for term, concept, status in links.values_list("term", "concept", "concept__status"):
        meant[term] += [concept] if status == Concept.Status.ACTIVE else []
    return {
        term: [id for id, _ in Counter(id for other in others for id in meant[other]).most_common(_CONCEPTS)]
        for term, others in beside.items()
    }


def _terms_beside(terms: Collection[Term]) -> dict[int, list[int]]:
    """By a term's id, the other terms of a few of its rows, once for each row."""
    store = Store.live()
    uses = store.uses_of([term.pk for term in terms])
    some = store.db.keep(f"SELECT term, unnest(min(row_id, {_ROWS})) AS row_id FROM {uses} GROUP BY term")
    # Uses are sorted by term, so those of a row take a scan: but only of the parts that have such rows.
    theirs = store.only(store.db.column(f"SELECT row_id FROM {some}")).uses
    pairs = f"""SELECT DISTINCT own.term, row_id, other.term AS other
        FROM {some} own JOIN {theirs} other USING (row_id) WHERE other.term <> own.term"""
    return dict(store.db.all(f"SELECT term, list(other ORDER BY row_id, other) FROM ({pairs}) GROUP BY term"))
