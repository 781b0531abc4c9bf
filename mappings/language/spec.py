"""The shape of a mapping: a source's `nodes` and `edges`."""

import builtins
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import Field, model_validator

from kgportal.formats.documents import Path, Section
from mappings.language.scalars import Name, Names, Text, TextList
from mappings.language.values import Condition, ForEach, TypeChoice, Value, Values


class NodeSpec(Section):
    type: Name
    type_by: TypeChoice | None = None
    id: Values
    name: Values | None = None
    properties: dict[Name, Values] = {}
    for_each: ForEach | None = None
    where: dict[Text, Condition] = {}
    needs: Names = []

    def types(self) -> list[str]:
        """Every type that its nodes can have."""
        chosen = [*self.type_by.cases.values(), *self.type_by.patterns.values()] if self.type_by else []
        return list(dict.fromkeys([self.type, *chosen]))


class End(Section):
    """One end of an edge: a node of the same row, one with an id, one that matches values, or concepts."""

    main = "entry"
    entry: Name | None = None
    type: Name | None = None
    id: Values | None = None
    match: dict[Name, Values] = {}
    property: Name | None = None
    value: Values | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = ({"entry"}, {"type", "id"}, {"type", "match"}, {"property", "value"})
        if self.model_fields_set not in ways or not (
            self.entry or self.id or self.match or (self.property and self.value)
        ):
            raise ValueError("An end is a node entry's name, {type, id}, {type, match} or {property, value}.")
        return self

    @builtins.property
    def by(self) -> str:
        return "entry" if self.entry else "id" if self.id else "concept" if self.value else "match"


class EdgeSpec(Section):
    start: End = Field(alias="from")
    relation: Name
    end: End = Field(alias="to")
    reverse: Name | None = None
    key: Values | None = None
    properties: dict[Name, Values] = {}
    for_each: ForEach | None = None
    where: dict[Text, Condition] = {}

    def ends(self) -> dict[str, End]:
        return {"from": self.start, "to": self.end}

    def reversed(self) -> "EdgeSpec":
        turned = {"start": self.end, "end": self.start, "relation": self.reverse, "reverse": None}
        return self.model_copy(update=turned)


@dataclass(frozen=True)
class FieldSpec:
    """A value that fills a property."""

    name: str
    entry: str
    property: str
    value: Value
    path: Path
    is_end: bool = False
    """Whether its concepts are where an edge ends."""


@dataclass(frozen=True)
class ColumnUse:
    """One place where a mapping reads a column."""

    column: str
    path: Path
    within: ForEach | None
    """The `for_each` whose alias it starts with."""
    for_id: bool
    ambiguous: bool = False
    """Whether several loops have that alias."""


@dataclass(frozen=True)
class Placed:
    """A value of a mapping, with where it is written and what it is for."""

    value: Value
    path: Path
    role: str
    """`id`, `for_each`, `type_by`, `match`, `key`, `end`, or `field` where it fills a property."""
    loops: Sequence[ForEach]

    @property
    def property(self) -> str | None:
        """The property that it fills or matches."""
        return str(self.path[-2]) if self.role in ("field", "match") else None


class MappingSpec(Section):
    nodes: dict[Name, NodeSpec] = {}
    edges: list[EdgeSpec] = []
    metadata: dict[Name, TextList] = {}
    missing: TextList = []

    def named_edges(self) -> dict[str, EdgeSpec]:
        """Edges by a name that survives reordering: `edge author`, then `edge author#2`. Reverse ones too."""
        return {name: edge for name, edge, _ in self._edges()}

    def entry_paths(self) -> dict[str, Path]:
        """Where each node entry and each named edge is written."""
        paths: dict[str, Path] = {name: ("nodes", name) for name in self.nodes}
        return paths | {name: ("edges", index) for name, _, index in self._edges()}

    def _edges(self) -> Iterator[tuple[str, EdgeSpec, int]]:
        written = list(enumerate(self.edges))
        seen: Counter[str] = Counter()
        for index, edge in written + [(index, edge.reversed()) for index, edge in written if edge.reverse]:
            yield _numbered(f"edge {edge.relation}", seen), edge, index

    def field_specs(self) -> list[FieldSpec]:
        constants = {name: [Value(constant=each) for each in texts] for name, texts in self.metadata.items()}
        parts: dict[str, NodeSpec | EdgeSpec] = {**self.nodes, **self.named_edges()}
        fields: list[FieldSpec] = []
        seen: Counter[str] = Counter()
        for entry, path in self.entry_paths().items():
            part = parts[entry]
            filled: list[tuple[str, Path, list[Value]]] = []
            if isinstance(part, NodeSpec) and part.name:
                filled.append(("name", (*path, "name"), part.name))
            ending = (*path, "to", "value")
            if isinstance(part, EdgeSpec) and part.end.property and part.end.value:
                filled.append((part.end.property, ending, part.end.value))
            filled += [(name, (*path, "properties", name), each) for name, each in part.properties.items()]
            own = {name for name, *_ in filled}
            filled += [
                (name, ("metadata", name), each) for name, each in constants.items() if name not in own
            ]
            fields += (
                FieldSpec(
                    _numbered(f"{entry}.{property}", seen),
                    entry,
                    property,
                    value,
                    (*place, index),
                    place == ending,
                )
                for property, place, values in filled
                for index, value in enumerate(values)
            )
        return fields

    def placed_values(self) -> Iterator[Placed]:
        for path, part, loops in self._parts():
            found: list[tuple[Sequence[Value] | None, Path, str]] = []
            if part.for_each:
                yield Placed(part.for_each, (*path, "for_each"), "for_each", [])
            if isinstance(part, NodeSpec):
                found += [(part.id, ("id",), "id"), (part.name, ("name",), "field")]
                found += [([part.type_by] if part.type_by else None, ("type_by",), "type_by")]
            else:
                for side, end in part.ends().items():
                    found += [(end.id, (side, "id"), "id"), (end.value, (side, "value"), "end")]
                    found += [(values, (side, "match", name), "match") for name, values in end.match.items()]
                found.append((part.key, ("key",), "key"))
            found += [(values, ("properties", name), "field") for name, values in part.properties.items()]
            for values, place, role in found:
                for index, value in enumerate(values or ()):
                    yield Placed(value, (*path, *place, index), role, loops)

    def column_uses(self) -> list[ColumnUse]:
        uses = [
            # An id that has alternatives can do without one of them.
            _use(column, each.path, each.loops, each.role in ("id", "for_each") and not each.value.inner())
            for each in self.placed_values()
            for column in each.value.columns()
        ]
        for path, part, loops in self._parts():
            uses += (_use(column, (*path, "where", column), loops, False) for column in part.where)
        return uses

    def conditions(self) -> Iterator[tuple[str, Condition, list[ForEach]]]:
        """Each column of each `where`, with its condition and the loops whose aliases it can use."""
        for _, part, loops in self._parts():
            yield from ((column, condition, loops) for column, condition in part.where.items())

    def lookups(self) -> set[str]:
        """The tables that steps name."""
        return {table for each in self.placed_values() for table in each.value.lookups()}

    def _parts(self) -> Iterator[tuple[Path, NodeSpec | EdgeSpec, list[ForEach]]]:
        """Each entry and edge as it is written, with the loops whose aliases it can use."""
        for name, node in self.nodes.items():
            yield ("nodes", name), node, [node.for_each] if node.for_each else []
        for index, edge in enumerate(self.edges):
            nodes = [self.nodes[end.entry] for end in edge.ends().values() if end.entry in self.nodes]
            loops = [*(node.for_each for node in nodes), edge.for_each]
            yield ("edges", index), edge, [loop for loop in loops if loop]


def _numbered(name: str, seen: Counter[str]) -> str:
    seen[name] += 1
    return f"{name}#{seen[name]}" if seen[name] > 1 else name


def _use(column: str, path: Path, loops: Sequence[ForEach], for_id: bool) -> ColumnUse:
    within = [each for each in loops if each.reach(column) is not None]
    return ColumnUse(column, path, within[0] if within else None, for_id, len(within) > 1)
