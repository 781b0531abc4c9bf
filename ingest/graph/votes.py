"""The rules by which stated values become shown ones. This SQL serves nodes and edges, one or all."""

from collections.abc import Mapping

from kgportal.columnar.engine import Session
from mappings.models import Property

VALUES = {"n": "BIGINT", "property": "TEXT", "shown": "TEXT[]", "outvoted": "TEXT[]"}
PICKS = {"n": "BIGINT", "property": "TEXT", "pick": "TEXT"}

BY_SIZE = """
    CASE WHEN is_numeric THEN coalesce(nullif(TRY_CAST(value AS DOUBLE), 'nan'), 'inf') END,
    CASE WHEN is_numeric THEN TRY_CAST(value AS HUGEINT) END,
    CASE WHEN is_numeric THEN TRY_CAST(value AS DECIMAL(38, 22)) END"""
"""Floats order most numbers, and the others break their ties. Texts that are no numbers come last."""


class Votes:
    def __init__(
        self, db: Session, fields: Mapping[int, tuple[str, int]], properties: Mapping[str, Property]
    ) -> None:
        """`fields` has each field's property and priority."""
        numbers = {name: number for number, name in enumerate(properties)}
        numeric = (Property.Kind.INTEGER, Property.Kind.NUMBER)
        self._fields = db.table(
            {"field": "INT", "p": "INT", "priority": "BIGINT"},
            # A property may have been added, with its fields, since the schema was read. No row has it yet.
            ((id, numbers[name], priority) for id, (name, priority) in fields.items() if name in numbers),
        )
        self._properties = db.table(
            {"p": "INT", "property": "TEXT", "rule": "TEXT", "is_numeric": "BOOL"},
            (
                (numbers[name], name, "unite" if each.many else each.fuse, each.kind in numeric)
                for name, each in properties.items()
            ),
        )

    def on(self, stated: str, picks: str = "") -> str:
        """The query for `VALUES`, from a relation of `n`, `row_id`, `seq` and `facts`.

        `n` is what the statements are about. Where they give a property one value, that shows. Rival values
        are ranked by source priority, then by frequency, then in ascending order. A pick ends a conflict for
        as long as some row states the picked value.
        """
        picked = "list_contains(texts, pick)" if picks else "false"
        return f"""
            WITH said AS MATERIALIZED (
                SELECT n, p, fact.value AS value, priority, row_id, seq, field
                FROM (SELECT n, row_id, seq, unnest(facts) AS fact FROM {stated})
                JOIN {self._fields} ON field = fact.field WHERE fact.value IS NOT NULL
            ), claims AS MATERIALIZED (
                SELECT DISTINCT n, p, value FROM said
            ), contested AS MATERIALIZED (
                SELECT n, p FROM claims GROUP BY ALL HAVING count(*) > 1
            ), votes AS (
                SELECT n, p, value, priority, count(DISTINCT (row_id, seq, field)) AS times
                FROM said SEMI JOIN contested USING (n, p) GROUP BY ALL
            ), strengths AS (
                SELECT n, p, value, max(priority) AS highest, arg_max(times, priority) AS often
                FROM votes GROUP BY ALL
            ), ranked AS (
                SELECT n, property, rule, list(value ORDER BY
                    CASE WHEN rule = 'longest' THEN -length(value) END,
                    CASE WHEN rule <> 'unite' THEN -highest END,
                    CASE WHEN rule <> 'unite' THEN -often END,
                    {BY_SIZE}, value
                ) AS texts
                FROM strengths JOIN {self._properties} USING (p) GROUP BY n, property, rule
            )
            SELECT n, property, [value] AS shown, []::TEXT[] AS outvoted
            FROM claims ANTI JOIN contested USING (n, p) JOIN {self._properties} USING (p)
            UNION ALL
            SELECT n, property,
                CASE WHEN rule = 'unite' THEN texts WHEN {picked} THEN {"[pick]" if picks else "NULL"}
                    WHEN rule = 'agree' THEN [] ELSE texts[:1] END,
                CASE WHEN rule = 'unite' OR {picked} THEN [] WHEN rule = 'agree' THEN texts ELSE texts[2:] END
            FROM ranked {f"LEFT JOIN {picks} USING (n, property)" if picks else ""}"""
