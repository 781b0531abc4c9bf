"""Applying curators' overrides to fused records. The same SQL serves one record and a million."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Protocol

from ingest.graph.overrides import Correction, NodeOverrides
from ingest.graph.votes import BY_SIZE
from mappings.models import Property
from mappings.models.schema import Schema


class Grouping(Protocol):
    def lead(self, id: str) -> str: ...

    def group(self, id: str) -> tuple[str, ...]: ...


class Corrections:
    """The overrides on the records that some ids are part of, or on all.

    A method takes a query about records and gives it corrected. `nodes` is a relation of their `n` and `id`.
    """

    def __init__(
        self, overrides: NodeOverrides, schema: Schema, merges: Grouping, ids: Collection[str] | None = None
    ) -> None:
        """With a merged id, `ids` must hold all that are merged with it."""
        self._overrides, self._merges, self._ids = overrides, merges, ids
        self._db, self._properties = overrides.store.db, schema.properties

    @cached_property
    def hidden(self) -> set[str]:
        return set(map(self._merges.lead, self._overrides.hidden_among(self._ids)))

    @cached_property
    def by_record(self) -> dict[str, dict[str, Correction]]:
        """By a record's own id and a property."""
        found = {}
        for id in set(map(self._merges.lead, self._overrides.of(self._ids))):
            own = self._overrides.corrections(self._merges.group(id))
            if own := {name: state for name, state in own.items() if name in self._properties}:
                found[id] = own
        return found

    def values(self, values: str, nodes: str) -> str:
        """Corrects a query for `votes.VALUES`. A correction ends a conflict, but for one among its rivals."""
        if not self._texts:
            return values
        kept = "list_filter(coalesce(shown, []), lambda text: NOT list_contains(removed, text))"
        ordered = (
            f"list_sort(list_transform(list_distinct({kept} || added), lambda value: ({BY_SIZE}, value)))"
        )
        return f"""FROM (
            SELECT n, property, CASE WHEN id IS NULL THEN shown WHEN replaces THEN added
                    ELSE list_transform({ordered}, lambda key: key[2])[:most] END AS shown,
                coalesce(rivals, outvoted) AS outvoted
            FROM ({values}) FULL JOIN (FROM {self._texts} JOIN (SELECT n, id FROM {nodes}) USING (id))
            USING (n, property)
        ) WHERE len(shown) + len(outvoted) > 0"""

    def terms(self, terms: str, nodes: str) -> str:
        """Corrects a query for `n` and `term`."""
        if not self._terms_out:
            return terms
        return f"FROM ({terms}) ANTI JOIN (FROM {self._terms_out} JOIN {nodes} USING (id)) USING (n, term)"

    def retyped(self, records: str) -> str:
        """Corrects a query with `id`, `type` and `rival_types`. A pick holds while a source states it."""
        if not self._types:
            return records
        holds = "pick = type OR list_contains(rival_types, pick)"
        return f"""SELECT * EXCLUDE (pick)
            REPLACE (if({holds}, pick, type) AS type, if({holds}, [], rival_types) AS rival_types)
            FROM ({records}) LEFT JOIN {self._types} USING (id)"""

    @cached_property
    def concept_rows(self) -> list[tuple[str, str, str, bool]]:
        """A record's id, a property, a URI, and whether it is added or taken out."""
        return [
            (id, name, uri, key == "add")
            for id, name, state in self._states(of_concepts=True)
            for key in ("add", "remove")
            for uri in state.get(key, ())
        ]

    @cached_property
    def concepts(self) -> str:
        """`concept_rows` as a relation."""
        columns = {"id": "TEXT", "property": "TEXT", "uri": "TEXT", "added": "BOOL"}
        return self._db.table(columns, self.concept_rows)

    def _states(self, *, of_concepts: bool) -> Iterator[tuple[str, str, Correction]]:
        names = {name for name, each in self._properties.items() if each.takes_concepts == of_concepts}
        return ((id, name, own[name]) for id, own in self.by_record.items() for name in own if name in names)

    @cached_property
    def _texts(self) -> str:
        rows = []
        numeric = (Property.Kind.INTEGER, Property.Kind.NUMBER)
        kinds = {
            name: (-1 if each.many else 1, each.kind in numeric) for name, each in self._properties.items()
        }
        for id, name, state in self._states(of_concepts=False):
            added = state.get("add") or ([] if state.get("value") is None else [state["value"]])
            rivals = self._overrides.rival_values(ids, name) if len(ids := self._merges.group(id)) > 1 else []
            rows.append((id, name, "value" in state, added, state.get("remove", []), rivals, *kinds[name]))
        columns = {"id": "TEXT", "property": "TEXT", "replaces": "BOOL"}
        columns |= dict.fromkeys(("added", "removed", "rivals"), "TEXT[]") | {
            "most": "INT",
            "is_numeric": "BOOL",
        }
        return self._db.table(columns, rows) if rows else ""

    @cached_property
    def _terms_out(self) -> str:
        rows = [(self._merges.lead(id), term) for id, term in self._overrides.terms_taken_out(self._ids)]
        return self._db.table({"id": "TEXT", "term": "BIGINT"}, rows) if rows else ""

    @cached_property
    def _types(self) -> str:
        leads = set(map(self._merges.lead, self._overrides.types))
        rows = [(id, self._overrides.type(self._merges.group(id))) for id in leads]
        return self._db.table({"id": "TEXT", "pick": "TEXT"}, rows) if rows else ""
