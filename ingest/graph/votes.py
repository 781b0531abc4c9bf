"""The rules by which stated values become shown ones. This SQL serves nodes and edges, one or all."""

from collections.abc import Mapping

from kgportal.columnar.engine import Session
from mappings.models import Property

VALUES = {"n": "BIGINT", "property": "TEXT", "shown": "TEXT[]", "outvoted": "TEXT[]"}
PICKS = {"n": "BIGINT", "property": "TEXT", "pick": "TEXT"}

_NUMBER = r"""list_transform(
    [regexp_extract(value, '^([-+]?)([0-9]*)\.?([0-9]*)(?:[eE]([-+]?[0-9]{1,5}))?$', ['s', 'w', 'f', 'e'])],
    lambda x: {'sign': x.s, 'digits': nullif(x.w || x.f, ''),
        'power': coalesce(TRY_CAST(x.e AS INT), 0) - length(x.f)})"""
"""A list of one item: `value` as `sign`, `digits` and a `power` of ten. Without digits, it is no number.

Floats would not do: they cannot tell 2e-1200 from 0, and their sums depend on the order.
"""

BY_SIZE = f"""CASE WHEN is_numeric AND regexp_full_match(value, '[1-9][0-9]*')
    THEN '2' || (1500000000 + length(value)) || rtrim(value, '0')
    WHEN is_numeric THEN list_transform({_NUMBER}, lambda x: CASE
    WHEN trim(x.digits, '0') = '' THEN '1'
    WHEN x.sign = '-' THEN '0' || (1500000000 - x.power - length(ltrim(x.digits, '0')))
        || translate(trim(x.digits, '0'), '0123456789', '9876543210') || ':'
    ELSE '2' || (1500000000 + x.power + length(ltrim(x.digits, '0'))) || trim(x.digits, '0') END)[1] END"""
"""A text that sorts as the number does. For any other value it is null, which comes last."""

_BY_TIME = "CASE WHEN regexp_full_match(value, '[0-9]{4}(-[0-9]{2}){0,2}') THEN value END"


def _sums(terms: str) -> str:
    """The query for `VALUES` that adds up each `n` and `property`, and writes it as `to_number` does."""
    return f"""
        SELECT n, property, [sign || CASE
            WHEN digits = '' THEN '0'
            WHEN point NOT BETWEEN -5 AND 21
                THEN rtrim(digits[1] || '.' || digits[2:], '.') || printf('e%+d', point - 1)
            WHEN point <= 0 THEN '0.' || repeat('0', -point) || digits
            WHEN point >= length(digits) THEN rpad(digits, point::INT, '0')
            ELSE digits[:point] || '.' || digits[point + 1:] END], []
        FROM (
            SELECT n, property, if(total[1] = '-', '-', '') AS sign, trim(total, '-0') AS digits,
                length(ltrim(total, '-')) + lowest AS point
            FROM (
                SELECT n, property, lowest,
                    sum((sign || digits || repeat('0', power - lowest))::BIGNUM)::TEXT AS total
                FROM (
                    SELECT *, min(power) OVER (PARTITION BY n, property) AS lowest
                    FROM (SELECT n, property, unnest({_NUMBER}[1]) FROM {terms}) WHERE digits IS NOT NULL
                ) GROUP BY ALL))"""


class Votes:
    def __init__(
        self, db: Session, fields: Mapping[int, tuple[str, int]], properties: Mapping[str, Property]
    ) -> None:
        """`fields` has each field's property and priority."""
        numbers = {name: number for number, name in enumerate(properties)}
        numeric = (Property.Kind.INTEGER, Property.Kind.NUMBER)
        self._summed = [numbers[name] for name, each in properties.items() if each.fuse == Property.Fuse.SUM]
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
        as long as some row states the picked value. The least, the greatest and the sum leave no conflict.
        """
        picked = "list_contains(texts, pick)" if picks else "false"
        summed = f"p IN ({', '.join(map(str, self._summed))})" if self._summed else "false"
        sums = _sums(f"(FROM said JOIN {self._properties} USING (p) WHERE {summed})")
        return f"""
            WITH said AS MATERIALIZED (
                SELECT n, p, fact.value AS value, priority, row_id, seq, field
                FROM (SELECT n, row_id, seq, unnest(facts) AS fact FROM {stated})
                JOIN {self._fields} ON field = fact.field WHERE fact.value IS NOT NULL
            ), claims AS MATERIALIZED (
                SELECT DISTINCT n, p, value FROM said WHERE NOT {summed}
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
                    CASE WHEN rule = 'min' THEN size END,
                    CASE WHEN rule = 'max' THEN size END DESC NULLS LAST,
                    CASE WHEN rule = 'longest' THEN -length(value) END,
                    CASE WHEN rule <> 'unite' THEN -highest END,
                    CASE WHEN rule <> 'unite' THEN -often END,
                    size, value
                ) AS texts
                FROM (
                    SELECT *, CASE WHEN is_numeric THEN {BY_SIZE} WHEN rule IN ('min', 'max') THEN {_BY_TIME}
                        END AS size
                    FROM strengths JOIN {self._properties} USING (p)
                ) GROUP BY n, property, rule
            )
            SELECT n, property, [value] AS shown, []::TEXT[] AS outvoted
            FROM claims ANTI JOIN contested USING (n, p) JOIN {self._properties} USING (p)
            {f"UNION ALL {sums}" if self._summed else ""}
            UNION ALL
            SELECT n, property,
                CASE WHEN rule = 'unite' THEN texts WHEN rule IN ('min', 'max') THEN texts[:1]
                    WHEN {picked} THEN {"[pick]" if picks else "NULL"}
                    WHEN rule = 'agree' THEN [] ELSE texts[:1] END,
                CASE WHEN rule IN ('unite', 'min', 'max') OR {picked} THEN []
                    WHEN rule = 'agree' THEN texts ELSE texts[2:] END
            FROM ranked {f"LEFT JOIN {picks} USING (n, property)" if picks else ""}"""
