"""The shape of a mapping: a source's `nodes` and `edges`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from kgportal.documents import Path, Section
from kgportal.errors import PortalError
from mappings.language.ordering import orderable
from mappings.language.patterns import Pattern
from mappings.language.templates import parse_template

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Text = Annotated[str, StringConstraints(min_length=1)]


def _as_list(data: Any) -> list[Any]:
    return [item for each in data for item in _as_list(each)] if isinstance(data, list) else [data]


def _valid_template(template: str) -> str:
    parse_template(template)
    return template


def _valid_pattern(pattern: str) -> str:
    try:
        Pattern(pattern)
    except PortalError as error:
        raise ValueError(str(error)) from None
    return pattern


def _valid_bound(operand: str) -> str:
    if orderable(operand) is None:
        raise ValueError(f"'{operand}' is neither a number nor a date such as 2020-12-31.")
    return operand


Names = Annotated[list[Name], BeforeValidator(_as_list)]
Bound = Annotated[str, AfterValidator(_valid_bound)]


class Unmatched(Section):
    policy: Literal["keyword", "vocabulary", "ignore", "fail"]
    vocabulary: Name | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        if data in ("keyword", "ignore", "fail"):
            return {"policy": data}
        if isinstance(data, dict) and data.get("vocabulary"):
            return {**data, "policy": "vocabulary"}
        raise ValueError("Expected keyword, ignore, fail or {vocabulary: CODE}.")


class Value(Section):
    column: Text | None = None
    template: Annotated[str, AfterValidator(_valid_template)] | None = None
    constant: str | None = None
    split: Text | None = None
    prefix: str = ""
    table: Name | None = None
    unmatched: Unmatched | None = None
    language: Annotated[str, StringConstraints(max_length=40)] | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"column": data} if isinstance(data, str) else super().expand(data)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.column, self.template, self.constant)) != 1:
            raise ValueError("Give exactly one of column, template and constant.")
        return self

    def columns(self) -> tuple[str, ...]:
        if self.template is not None:
            return parse_template(self.template).columns
        return (self.column,) if self.column else ()

    def in_words(self) -> str:
        kind = next(kind for kind in ("column", "template", "constant") if getattr(self, kind) is not None)
        return f"{kind} “{getattr(self, kind)}”" + (f", split at “{self.split}”" if self.split else "")


Values = Annotated[list[Value], BeforeValidator(_as_list), Field(min_length=1)]


class ForEach(Value):
    alias: Name = Field(alias="as")

    def reach(self, column: str) -> str | None:
        """The rest of a column that starts with the alias (`.name` of `author.name`), else None."""
        column = column.strip()
        head, rest = column[: len(self.alias)], column[len(self.alias) :]
        return rest if head.casefold() == self.alias.casefold() and rest[:1] in ("", ".", "/") else None


class Condition(Section):
    eq: str | None = None
    ne: str | None = None
    lt: Bound | None = None
    le: Bound | None = None
    gt: Bound | None = None
    ge: Bound | None = None
    among: Annotated[list[str], BeforeValidator(_as_list)] | None = Field(None, alias="in")
    matches: Annotated[str, AfterValidator(_valid_pattern)] | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"eq": data} if isinstance(data, str) else super().expand(data)

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("Give a text, or one of eq, ne, lt, le, gt, ge, in and matches.")
        return self


class NodeSpec(Section):
    type: Name
    id: Values
    name: Values | None = None
    properties: dict[Name, Values] = {}
    for_each: ForEach | None = None
    where: dict[Text, Condition] = {}


class End(Section):
    entry: Name | None = None
    type: Name | None = None
    id: Values | None = None
    match: dict[Name, Values] = {}

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"entry": data} if isinstance(data, str) else super().expand(data)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.model_fields_set not in ({"entry"}, {"type", "id"}, {"type", "match"}) or not (
            self.entry or self.id or self.match
        ):
            raise ValueError("An end is a node entry's name, {type, id} or {type, match}.")
        return self

    @property
    def by(self) -> str:
        return "entry" if self.entry else "id" if self.id else "match"


class EdgeSpec(Section):
    start: End = Field(alias="from")
    relation: Name
    end: End = Field(alias="to")
    properties: dict[Name, Values] = {}
    where: dict[Text, Condition] = {}

    def ends(self) -> dict[str, End]:
        return {"from": self.start, "to": self.end}


@dataclass(frozen=True)
class FieldSpec:
    """A value that fills a property."""

    name: str
    entry: str
    property: str
    value: Value
    path: Path


@dataclass(frozen=True)
class ColumnUse:
    column: str
    path: Path
    within: ForEach | None
    """The `for_each` whose alias it starts with."""
    for_id: bool


class MappingSpec(Section):
    nodes: dict[Name, NodeSpec] = {}
    edges: list[EdgeSpec] = []

    def named_edges(self) -> dict[str, EdgeSpec]:
        """Edges by a name that survives reordering: `edge author`, then `edge author#2`."""
        named: dict[str, EdgeSpec] = {}
        for index, edge in enumerate(self.edges):
            earlier = sum(other.relation == edge.relation for other in self.edges[:index])
            named[_numbered(f"edge {edge.relation}", earlier)] = edge
        return named

    def field_specs(self) -> list[FieldSpec]:
        filled: list[tuple[str, str, Path, list[Value]]] = []
        for entry, node in self.nodes.items():
            filled.append((entry, "name", ("nodes", entry, "name"), node.name or []))
            filled += [(entry, p, ("nodes", entry, "properties", p), v) for p, v in node.properties.items()]
        for index, (entry, edge) in enumerate(self.named_edges().items()):
            filled += [(entry, p, ("edges", index, "properties", p), v) for p, v in edge.properties.items()]
        fields: list[FieldSpec] = []
        for entry, property, path, values in filled:
            for index, value in enumerate(values):
                earlier = sum((other.entry, other.property) == (entry, property) for other in fields)
                name = _numbered(f"{entry}.{property}", earlier)
                fields.append(FieldSpec(name, entry, property, value, (*path, index)))
        return fields

    def column_uses(self) -> list[ColumnUse]:
        uses: list[ColumnUse] = []
        for entry, node in self.nodes.items():
            loops = [node.for_each] if node.for_each else []
            path: Path = ("nodes", entry)
            uses += _uses(loops, (*path, "for_each"), [], for_id=True)
            uses += _uses(node.id, (*path, "id"), loops, for_id=True)
            uses += _uses(node.name or [], (*path, "name"), loops)
            uses += _common_uses(node, path, loops)
        for index, edge in enumerate(self.edges):
            nodes = [self.nodes[end.entry] for end in edge.ends().values() if end.entry in self.nodes]
            loops = [node.for_each for node in nodes if node.for_each]
            for side, end in edge.ends().items():
                uses += _uses(end.id or [], ("edges", index, side, "id"), loops, for_id=True)
                for property, values in end.match.items():
                    uses += _uses(values, ("edges", index, side, "match", property), loops)
            uses += _common_uses(edge, ("edges", index), loops)
        return uses


def _numbered(name: str, earlier: int) -> str:
    return f"{name}#{earlier + 1}" if earlier else name


def _use(column: str, path: Path, loops: list[ForEach], for_id: bool = False) -> ColumnUse:
    return ColumnUse(
        column, path, next((each for each in loops if each.reach(column) is not None), None), for_id
    )


def _uses(
    values: list[Value] | list[ForEach], path: Path, loops: list[ForEach], for_id: bool = False
) -> Iterator[ColumnUse]:
    return (_use(column, path, loops, for_id) for value in values for column in value.columns())


def _common_uses(part: NodeSpec | EdgeSpec, path: Path, loops: list[ForEach]) -> Iterator[ColumnUse]:
    for property, values in part.properties.items():
        yield from _uses(values, (*path, "properties", property), loops)
    for column in part.where:
        yield _use(column, (*path, "where", column), loops)
