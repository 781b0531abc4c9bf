"""What records are compared on, as relations of `id`, `property` and `value`."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from ingest.graph.fusion import Fusion
from kgportal.columnar.engine import Session
from kgportal.db.bulk import each_of
from mappings.models import Link
from mappings.models.schema import Schema

if TYPE_CHECKING:
    from linkage.matching import Records

LONGEST_VALUE = 1000
"""Only so much of a text is compared."""


def stated(fusion: Fusion, db: Session, statements: str) -> str:
    """What some statements say of each id, before merges and corrections. A concept is its label."""
    fields = db.table(
        {"field": "INT", "property": "TEXT"}, ((id, name) for id, (name, _) in fusion.fields.items())
    )
    facts = db.keep(
        f"""SELECT DISTINCT id, fact.field, fact.value, fact.term
        FROM (SELECT node AS id, unnest(facts) AS fact FROM {statements})"""
    )
    links = Link.objects.filter(
        term__in=each_of(db.column(f"SELECT DISTINCT term FROM {facts} WHERE term > 0"))
    )
    columns = {"term": "BIGINT", "property": "TEXT", "label": "TEXT"}
    concepts = db.table(columns, links.values_list("term", "property__name", "concept__label"))
    return f"""(
        SELECT id, property, value FROM {facts} JOIN {fields} USING (field) WHERE value IS NOT NULL
        UNION SELECT id, property, label FROM {facts} JOIN {concepts} USING (term))"""


def for_matching(db: Session, schema: Schema, sources: str, values: str, types: Collection[str]) -> "Records":
    """The engine's input, from a relation of `id` and `source`, and the values of records of these types.

    A property that the schema lacks is a relation to neighbours, or else the record's subtype.
    """
    from linkage.matching import Records

    kinds = {name: each.kind for name, each in schema.properties.items()}
    table = db.arrow(f"SELECT id, property, left(value, {LONGEST_VALUE}) AS value FROM {values}")
    for name in table["property"].unique().to_pylist():
        kinds.setdefault(name, "concept" if name == subtype_label(schema) else "neighbour")
    identifying = {name for type in types for name in schema.types[type].identified_by}
    return Records(db.arrow(f"SELECT id, source FROM {sources}"), table, kinds, sorted(identifying))


def label_besides(schema: Schema, label: str, what: str) -> str:
    """What to call something that is compared like a property, so that it is not taken for one."""
    return f"{label} ({what})" if label in schema.properties else label


def subtype_label(schema: Schema) -> str:
    return label_besides(schema, "type of record", "schema")


def relation_label(schema: Schema, name: str, incoming: bool) -> str:
    outgoing = schema.relations[name].undirected or not incoming
    return label_besides(schema, name if outgoing else f"{name} (incoming)", "edge")
