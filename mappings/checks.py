"""Checking a mapping against the schema, the tables and the vocabularies."""

from collections.abc import Iterator, Mapping

from kgportal.documents import Path, Problem
from kgportal.errors import did_you_mean
from mappings.language.spec import EdgeSpec, End, FieldSpec, MappingSpec, Value
from mappings.models import NodeType, Table
from mappings.models.schema import SchemaElement
from mappings.schema.reading import Schema
from vocabularies.models import Vocabulary

CONCEPT_OPTIONS = ("table", "unmatched", "language")


def check_mapping(spec: MappingSpec) -> list[Problem]:
    return list(_Check(spec).problems())


class _Check:
    def __init__(self, spec: MappingSpec) -> None:
        self.spec = spec
        self.schema = Schema.read()
        self.tables = set(Table.objects.filter(property=None).values_list("name", flat=True))
        self.closed = dict(Vocabulary.objects.values_list("code", "closed"))

    def problems(self) -> Iterator[Problem]:
        if not self.spec.nodes and not self.spec.edges:
            yield Problem((), "The mapping has neither nodes nor edges.")
        for name, node in self.spec.nodes.items():
            yield from _usable("type", node.type, self.schema.types, ("nodes", name, "type"))
            yield from _plain(node.id, ("nodes", name, "id"), "An id")
            yield from _plain(
                [node.for_each] if node.for_each else [], ("nodes", name, "for_each"), "for_each"
            )
        for index, edge in enumerate(self.spec.edges):
            yield from self._edge(edge, ("edges", index))
        for field in self.spec.field_specs():
            yield from self._field(field)

    def _field(self, field: FieldSpec) -> Iterator[Problem]:
        yield from _usable("property", field.property, self.schema.properties, field.path[:-1])
        property, value = self.schema.properties.get(field.property), field.value
        if property is None:
            return
        if not property.takes_concepts:
            yield from _plain([value], field.path, f"'{property}', which has no vocabularies,")
            return
        if field.path[0] == "edges":
            yield Problem(field.path, f"'{property}' takes concepts, and only nodes can link to those.")
        if value.table and value.table not in self.tables:
            message = f"There is no table '{value.table}'.{did_you_mean(value.table, self.tables)}"
            yield Problem((*field.path, "table"), message)
        if code := value.unmatched and value.unmatched.vocabulary:
            if code not in self.closed:
                message = f"There is no vocabulary '{code}'.{did_you_mean(code, self.closed)}"
                yield Problem((*field.path, "unmatched"), message)
            elif self.closed[code]:
                yield Problem((*field.path, "unmatched"), f"'{code}' is closed, so it takes no candidates.")

    def _edge(self, edge: EdgeSpec, path: Path) -> Iterator[Problem]:
        yield from _usable("relation", edge.relation, self.schema.relations, (*path, "relation"))
        for side, end in edge.ends().items():
            yield from self._end(end, (*path, side))
        relation = self.schema.relations.get(edge.relation)
        start, end_type = self._type_of(edge.start), self._type_of(edge.end)
        if relation is None or start is None or end_type is None:
            return
        if (
            relation.undirected
            and self._fits(start, relation.to_type)
            and self._fits(end_type, relation.from_type)
        ):
            return
        for side, type, wanted in (("from", start, relation.from_type), ("to", end_type, relation.to_type)):
            if not self._fits(type, wanted):
                yield Problem((*path, side), f"'{relation}' runs {side} {wanted}, and {type} is not one.")

    def _end(self, end: End, path: Path) -> Iterator[Problem]:
        if end.entry and end.entry not in self.spec.nodes:
            yield Problem(
                path, f"There is no node entry '{end.entry}'.{did_you_mean(end.entry, self.spec.nodes)}"
            )
        if end.type:
            yield from _usable("type", end.type, self.schema.types, (*path, "type"))
        yield from _plain(end.id or [], (*path, "id"), "An id")
        for name, values in end.match.items():
            yield from _usable("property", name, self.schema.properties, (*path, "match", name))
            yield from _plain(values, (*path, "match", name), "match")
            if name in self.schema.properties and self.schema.properties[name].takes_concepts:
                yield Problem(
                    (*path, "match", name), f"'{name}' takes concepts, which do not identify a node."
                )

    def _type_of(self, end: End) -> str | None:
        name = self.spec.nodes[end.entry].type if end.entry in self.spec.nodes else end.type
        return name if name in self.schema.types else None

    def _fits(self, type: str, wanted: NodeType | None) -> bool:
        return wanted is None or self.schema.is_a(type, wanted.name)


def _usable(noun: str, name: str, known: Mapping[str, SchemaElement], path: Path) -> Iterator[Problem]:
    if name not in known:
        yield Problem(path, f"There is no {noun} '{name}'.{did_you_mean(name, known)}")
    elif not known[name].active:
        yield Problem(path, f"The {noun} '{name}' is not active.")


def _plain(values: list[Value], path: Path, what: str) -> Iterator[Problem]:
    for index, value in enumerate(values):
        for option in CONCEPT_OPTIONS:
            if getattr(value, option) is not None:
                yield Problem(
                    (*path, index, option), f"{what} is not matched to concepts, so takes no '{option}'."
                )
