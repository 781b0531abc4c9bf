"""What the sources stated when a value was corrected, by which a later change can be told."""

from collections import defaultdict
from collections.abc import Collection

from ingest.graph.overrides import Correction
from ingest.store.reading import Store
from kgportal.columnar.engine import Session
from kgportal.db.bulk import each_of
from mappings.models import Field, Term

Stated = dict[str, dict[str, list[str]]]
"""By property and id, the texts that the id's own rows give, in order."""


def stated_by(store: Store, ids: Collection[str], properties: Collection[str]) -> Stated:
    return stated_in(store.db, f"(FROM {store.statements} WHERE {store.db.among('node', ids)})", properties)


def stated_in(db: Session, statements: str, properties: Collection[str]) -> Stated:
    """A concept counts by the source's own words, so that no decision on a value looks like a change."""
    fields = dict(Field.objects.filter(property__name__in=properties).values_list("id", "property__name"))
    rows = db.all(
        f"""SELECT DISTINCT node, fact.field, fact.value, fact.term
        FROM (SELECT node, unnest(facts) AS fact FROM {statements}) WHERE {db.among("fact.field", fields)}"""
    )
    terms = Term.objects.filter(id__in=each_of({row[3] for row in rows if row[3]}))
    texts = dict(terms.values_list("id", "text"))
    found: dict[str, dict[str, set[str]]] = {name: defaultdict(set) for name in properties}
    for id, field, value, term in rows:
        found[fields[field]][id].add(texts.get(term, "") if term else value)
    return {name: {id: sorted(some) for id, some in own.items()} for name, own in found.items()}


def with_baseline(state: Correction | None, ids: tuple[str, ...], was: list[str]) -> Correction | None:
    """A correction as it is stored for one of a record's `ids`, whose own rows state `was`."""
    return state and state | {"was": was, "with": ids[0] if len(ids) > 1 else ""}


def keeping_baseline(state: Correction | None, earlier: Correction) -> Correction | None:
    return state and state | {key: earlier[key] for key in ("was", "with") if key in earlier}
