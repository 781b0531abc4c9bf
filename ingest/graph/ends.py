"""Finding the nodes that edges name by id or by `match`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from django.db.models import Q, QuerySet

from ingest.graph.fusion import Fusion
from ingest.models import Edge, Run, Statement
from mappings.models import EdgeEntry, NodeType

By = EdgeEntry.End
REFERRING = ~Q(entry__start_by=By.ENTRY) | ~Q(entry__end_by=By.ENTRY)
"""The edges that have an end outside their own record."""


class Reference(NamedTuple):
    by: str
    type: str
    text: str


class WaitingEdge(NamedTuple):
    file: str
    row: int
    entry: str
    end: str
    reason: str


def references(entry: EdgeEntry, start: str, end: str) -> tuple[Reference, Reference]:
    def name(type: NodeType | None) -> str:
        return type.name if type else ""

    return Reference(entry.start_by, name(entry.start_type), start), Reference(
        entry.end_by, name(entry.end_type), end
    )


class Finder:
    def __init__(self, fusion: Fusion, statements: QuerySet[Statement], wanted: Iterable[Reference]) -> None:
        self.fusion = fusion
        wanted = set(wanted)
        self._types = self._types_of({each.text for each in wanted if each.by == By.ID}, statements)
        self._matches = self._matching([each for each in wanted if each.by == By.MATCH], statements)

    def nodes(self, reference: Reference) -> list[str]:
        """The nodes that an end could be. Its edge exists while there is exactly one."""
        if reference.by == By.MATCH:
            return self._matches.get(reference, [])
        if reference.by == By.ID:
            type = self._types.get(reference.text)
            return [reference.text] if type and self.fusion.schema.is_a(type, reference.type) else []
        return [reference.text]

    def obstacle(self, reference: Reference) -> str | None:
        """Why an end keeps its edge waiting."""
        nodes = self.nodes(reference)
        if len(nodes) == 1:
            return None
        if nodes:
            return (
                f"{len(nodes):,} nodes of type {reference.type} match, among them {' and '.join(nodes[:2])}."
            )
        if reference.by == By.MATCH:
            return f"No {reference.type} matches yet."
        if type := self._types.get(reference.text):
            return f"The node with this id has the type {type}, not {reference.type}."
        return f"No {reference.type} has this id yet."

    def _types_of(self, ids: set[str], statements: QuerySet[Statement]) -> dict[str, str]:
        entries = defaultdict(list)
        for node, entry in statements.values_list("node", "entry").iterator(20_000) if ids else ():
            if node in ids:
                entries[node].append(entry)
        return {node: self.fusion.type(stated) for node, stated in entries.items()}

    def _matching(
        self, wanted: list[Reference], statements: QuerySet[Statement]
    ) -> dict[Reference, list[str]]:
        sought: dict[tuple[str, tuple[str, ...]], dict[tuple[str, ...], Reference]] = defaultdict(dict)
        for reference in wanted:
            properties = json.loads(reference.text)
            sought[reference.type, tuple(properties)][tuple(properties.values())] = reference
        found = defaultdict(list)
        for node in self.fusion.nodes(statements) if sought else ():
            for (type, names), by_values in sought.items():
                if self.fusion.schema.is_a(node.type, type):
                    for values in product(*(node.values.shown.get(name, ()) for name in names)):
                        if values in by_values:
                            found[by_values[values]].append(node.id)
        return found


def waiting_edges(run: Run) -> Iterator[WaitingEdge]:
    """The edges of a staged run's source that would wait for an end."""
    entries = run.source.mapping.edge_entries
    if not entries.exclude(start_by=By.ENTRY, end_by=By.ENTRY).exists():
        return
    fusion = Fusion()
    edges = Edge.objects.after(run).filter(REFERRING).order_by("id")
    rows = [
        (file, row, fusion.edge_entries[entry].name, references(fusion.edge_entries[entry], start, end))
        for file, row, entry, start, end in edges.values_list(
            "record__file", "record__row", "entry", "start", "end"
        )
    ]
    finder = Finder(fusion, Statement.objects.live(run), (end for *_, ends in rows for end in ends))
    for file, row, name, ends in rows:
        for end in ends:
            if reason := finder.obstacle(end):
                yield WaitingEdge(file, row, name, end.text, reason)
                break
