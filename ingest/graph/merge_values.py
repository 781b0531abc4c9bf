"""Finding the `merge_on` values that several ids have, from all the statements."""

from collections import defaultdict
from functools import cached_property

from ingest.graph.fusion import Fusion
from ingest.graph.shared_values import (
    LONGEST_VALUE,
    MOST_IDS,
    MergeValue,
    Shared,
    State,
    ValueDistribution,
    abridged,
    is_void,
    without_prefix,
)

_VALUE = {"type": "TEXT", "property": "TEXT", "value": "TEXT"}
_STATES = {each.value: each for each in State}
_ENDS_SHORT = r"(^|[:/ ]).{1,3}$"
"""Whatever `may_be_code` takes for one, once its scheme is gone, matches this."""


def merge_rules(fusion: Fusion) -> dict[int, set[tuple[str, str]]]:
    """For each entry whose nodes merge by value: each property, with the topmost type that lists it."""
    schema = fusion.schema
    rules: dict[int, set[tuple[str, str]]] = {}
    for entry, (type, _) in fusion.entries.items():
        if topmost := {
            name: above for above in schema.lineage[type] for name in schema.types[above].merge_on
        }:
            rules[entry] = {(above, name) for name, above in topmost.items()}
    return rules


def shared_values(fusion: Fusion) -> list[Shared]:
    """It reads all the statements, if any type has `merge_on`."""
    if not (found := SharedValues(fusion)).stated:
        return []
    shared = [
        Shared(MergeValue(type, property, abridged(value)), ids, _STATES[state])
        for type, property, value, ids, state in found.db.all(
            f"SELECT * EXCLUDE number FROM {found.relation}"
        )
    ]
    found.db.drop(found.stated, found.repeated)
    return shared


class SharedValues:
    """As relations, since a run tells of only a few."""

    def __init__(self, fusion: Fusion) -> None:
        self.fusion, self.db = fusion, fusion.store.db
        self.stated = _values(fusion)
        """A table with a row for each statement of a `merge_on` value. Empty if there can be none."""

    def exist(self) -> bool:
        return bool(self.stated and self.db.value(f"SELECT count(*) FROM {self.repeated}"))

    @cached_property
    def repeated(self) -> str:
        several = f"SELECT type, property, value FROM {self.stated} GROUP BY ALL HAVING min(node) < max(node)"
        holders = _holders(f"{self.stated} SEMI JOIN ({several}) USING (type, property, value)")
        return self.db.keep(
            f"SELECT row_number() OVER (ORDER BY type, property, value) AS number, * FROM ({holders})"
        )

    @cached_property
    def relation(self) -> str:
        """Each value's `number`, `type`, `property`, whole `value`, `ids` and `state`."""
        db, overrides = self.db, self.fusion.merge_overrides
        spellings = db.all(f"SELECT number, value, unnest(raws) FROM {self.repeated}")
        void = {number for number, value, raw in spellings if is_void(without_prefix(abridged(value), raw))}
        decided = f"(type, property, value) IN (FROM {db.table(_VALUE, overrides)})"
        unusual = f"len(ids) > {MOST_IDS} OR strlen(value) > {LONGEST_VALUE} OR {db.among('number', void)}"
        doubtful = f"FROM {self.repeated} WHERE {decided} OR {unusual}"
        states = []
        for number, *row in db.all(doubtful):
            value, ids, spelled = _read(*row)
            if (merges := overrides.get(value)) is not None:
                states.append((number, State.CONFIRMED if merges else State.DISMISSED))
            elif len(ids) > MOST_IDS or number in void:
                states.append((number, self._distributions[value[:2]].judge(spelled, len(ids))))
        judged = db.table({"number": "BIGINT", "state": "TEXT"}, states)
        return f"""(SELECT number, type, property, value, ids, coalesce(state, '{State.MERGED}') AS state
            FROM {self.repeated} LEFT JOIN {judged} USING (number))"""

    @cached_property
    def _distributions(self) -> dict[tuple[str, str], ValueDistribution]:
        db, values = self.db, self.stated
        # Most values have one id and cannot be a code, so they only need counting.
        plain = db.keep(
            f"""SELECT type, property, value FROM {values} GROUP BY ALL HAVING min(node) = max(node)
            AND NOT bool_or(regexp_matches(value, '{_ENDS_SHORT}') OR regexp_matches(raw, '{_ENDS_SHORT}'))"""
        )
        distributions: dict[tuple[str, str], ValueDistribution] = defaultdict(ValueDistribution)
        for type, property, count in db.all(f"SELECT type, property, count(*) FROM {plain} GROUP BY ALL"):
            distributions[type, property].add_plain(count)
        for row in db.all(_holders(f"{values} ANTI JOIN {plain} USING (type, property, value)")):
            value, ids, spellings = _read(*row)
            distributions[value[:2]].add(spellings, len(ids))
        db.drop(plain)
        return distributions


def _holders(values: str) -> str:
    return f"""SELECT type, property, value, list_sort(list_distinct(list(node))) AS ids,
        list_distinct(list(raw)) AS raws FROM {values} GROUP BY ALL"""


def _read(
    type: str, property: str, text: str, ids: list[str], raws: list[str]
) -> tuple[MergeValue, list[str], set[str]]:
    """A value with the ids that have it, and its spellings in the files."""
    value = MergeValue(type, property, abridged(text))
    return value, ids, {without_prefix(value.value, raw) for raw in raws}


def _values(fusion: Fusion) -> str:
    """The columns are `type`, `property`, `node`, `row_id`, `field`, `value` and `raw`."""
    by_entry = merge_rules(fusion)
    wanted = {property for rules in by_entry.values() for _, property in rules}
    if not (fields := [(id, name) for id, (name, _) in fusion.fields.items() if name in wanted]):
        return ""
    db, statements = fusion.store.db, fusion.store.statements
    rows = [(entry, *rule) for entry, rules in by_entry.items() for rule in rules]
    rules = db.table({"entry": "INT", "type": "TEXT", "property": "TEXT"}, rows)
    if _has_mixed_ids(fusion, by_entry):  # One source can give an id its type, and another its value.
        typed = f"(SELECT DISTINCT node, type, property FROM {statements} JOIN {rules} USING (entry))"
        wanted_rows, ruled = "true", f"{typed} USING (node, property)"
    else:
        wanted_rows, ruled = db.among("entry", by_entry), f"{rules} USING (entry, property)"
    facts = f"list_filter(facts, lambda each: each.field IN ({', '.join(str(id) for id, _ in fields)}))"
    return db.keep(
        f"""SELECT type, property, node, row_id, field,
            coalesce(fact.value, fact.term::TEXT) AS value, coalesce(fact.raw, '') AS raw
        FROM (SELECT node, row_id, entry, unnest({facts}) AS fact FROM {statements} WHERE {wanted_rows})
        JOIN {db.table({"field": "INT", "property": "TEXT"}, fields)} ON field = fact.field JOIN {ruled}"""
    )


def _has_mixed_ids(fusion: Fusion, by_entry: dict[int, set[tuple[str, str]]]) -> bool:
    """Whether an id may be stated by entries with different rules. If none is, half the work is spared."""
    db, numbers = fusion.store.db, dict[frozenset[tuple[str, str]], int]()
    rows = [(entry, numbers.setdefault(frozenset(rules), entry)) for entry, rules in by_entry.items()]
    numbered = db.table({"entry": "INT", "rules": "INT"}, rows)
    ruled = f"{fusion.store.statements} LEFT JOIN {numbered} USING (entry)"
    mixed = f"SELECT 1 FROM {ruled} GROUP BY hash(node) HAVING min(hash(rules)) < max(hash(rules))"
    return bool(db.all(f"{mixed} LIMIT 1"))
