"""Conflicts: statements about a record or an edge differ, and no curator has picked."""

from typing import NamedTuple

from ingest.graph.segments import relation
from ingest.graph.stored import StoredGraph
from kgportal.columnar.engine import literal


class Conflict(NamedTuple):
    node: str
    """The record, or the edge's start."""
    relation: str
    """Empty for a record, as are `end` and `key`."""
    end: str
    key: str
    property: str
    """Empty if the types differ."""
    urgent: bool
    """No rule of the schema settles it."""


class Conflicts:
    """All, or those of one property, the urgent first. It is sliceable for a paginator."""

    def __init__(self, property: str | None = None) -> None:
        graph = StoredGraph()
        self._db = graph.db
        self._all = f"""(SELECT * EXCLUDE (n) FROM {graph.relation("conflicts")}
            UNION ALL FROM {relation(graph.edge_segments, "edge_conflicts")})"""
        self._chosen = self._all if property is None else f"{self._all} WHERE property = {literal(property)}"

    def count(self) -> int:
        return self._db.value(f"SELECT count(*) FROM {self._chosen}")

    def __getitem__(self, part: slice) -> list[Conflict]:
        start, order = part.start or 0, "urgent DESC, node, property, relation, end_id, key"
        rows = self._db.all(f"FROM {self._chosen} ORDER BY {order} LIMIT {part.stop - start} OFFSET {start}")
        return list(map(Conflict._make, rows))

    def by_property(self) -> list[tuple[str, int]]:
        """How many of all there are for each property, the most first."""
        return self._db.all(f"SELECT property, count(*) FROM {self._all} GROUP BY 1 ORDER BY 2 DESC, 1")
