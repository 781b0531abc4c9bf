"""What the sources stated when a value was corrected, by which a later change can be told."""

from collections.abc import Collection

from ingest.graph.overrides import Correction
from ingest.store.reading import Store
from kgportal.columnar.engine import Session
from kgportal.db.bulk import each_of
from mappings.models import Field, Term

Stated = dict[str, dict[str, list[str]]]
"""By property and id, the texts that the id's own rows give, in order."""


def stated_by(store: Store, ids: Collection[str], properties: Collection[str]) -> Stated:
    db = store.db
    statements = db.keep(f"SELECT node, facts FROM {store.look_up('statements', ids)}")
    found = {name: dict(db.all(stated_in(db, statements, name))) for name in properties}
    db.drop(statements)
    return found


def stated_in(db: Session, statements: str, property: str) -> str:
    """The query for `node` and what it `was` given.

    A concept counts by the source's own words, so that no decision on a value looks like a change.
    """
    fields = list(Field.objects.filter(property__name=property).values_list("id", flat=True))
    facts = f"""(SELECT node, fact.value, fact.term
        FROM (SELECT node, unnest(facts) AS fact FROM {statements}) WHERE {db.among("fact.field", fields)})"""
    ids = db.column(f"SELECT DISTINCT term FROM {facts} WHERE term > 0")
    terms = Term.objects.filter(id__in=each_of(ids)).values_list("id", "text")
    texts = f"""SELECT DISTINCT node, coalesce(text, value, '') AS text
        FROM {facts} LEFT JOIN {db.table({"term": "BIGINT", "text": "TEXT"}, terms)} USING (term)"""
    return f"SELECT node, list(text ORDER BY text) AS was FROM ({texts}) GROUP BY node"


def with_baseline(state: Correction | None, ids: tuple[str, ...], was: list[str]) -> Correction | None:
    """A correction as it is stored for one of a record's `ids`, whose own rows state `was`."""
    return state and state | {"was": was, "with": ids[0] if len(ids) > 1 else ""}


def keeping_baseline(state: Correction | None, earlier: Correction) -> Correction | None:
    return state and state | {key: earlier[key] for key in ("was", "with") if key in earlier}
