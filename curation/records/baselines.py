"""What the sources stated when a value was corrected, by which a later change can be told."""

from collections.abc import Collection
from typing import Any

from ingest.graph.overrides import Correction
from ingest.store.reading import Store
from kgportal.columnar.engine import Session
from kgportal.db.bulk import each_of
from mappings.models import Field, Term

Stated = dict[str, dict[str, list[str]]]
"""By property and id, the texts that the id's own rows give, in order."""


def stated_by(store: Store, ids: Collection[str], properties: Collection[str]) -> Stated:
    return stated_in(store.db, store.look_up("statements", ids), properties)


def stated_in(
    db: Session, statements: str, properties: Collection[str], cast: str = ""
) -> dict[str, dict[str, Any]]:
    """`Stated`, or with the `cast` `::JSON` each list as JSON.

    A concept counts by the source's own words, so that no decision on a value looks like a change.
    """
    fields = dict(Field.objects.filter(property__name__in=properties).values_list("id", "property__name"))
    facts = db.keep(
        f"""SELECT node, fact.field, fact.value, fact.term
        FROM (SELECT node, unnest(facts) AS fact FROM {statements}) WHERE {db.among("fact.field", fields)}"""
    )
    ids = db.column(f"SELECT DISTINCT term FROM {facts} WHERE term > 0")
    terms = Term.objects.filter(id__in=each_of(ids)).values_list("id", "text")
    texts = f"{facts} LEFT JOIN {db.table({'term': 'BIGINT', 'text': 'TEXT'}, terms)} USING (term)"
    found = {}
    for name in properties:
        own = db.among("field", [id for id in fields if fields[id] == name])
        listed = "list_sort(list_distinct(list(coalesce(text, value, ''))))"
        found[name] = dict(db.all(f"SELECT node, {listed}{cast} FROM {texts} WHERE {own} GROUP BY node"))
    db.drop(facts)
    return found


def with_baseline(state: Correction | None, ids: tuple[str, ...], was: list[str]) -> Correction | None:
    """A correction as it is stored for one of a record's `ids`, whose own rows state `was`."""
    return state and state | {"was": was, "with": ids[0] if len(ids) > 1 else ""}


def keeping_baseline(state: Correction | None, earlier: Correction) -> Correction | None:
    return state and state | {key: earlier[key] for key in ("was", "with") if key in earlier}
