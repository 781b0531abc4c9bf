"""Checking a mapping against the schema, the tables and the vocabularies."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product

from kgportal.errors import did_you_mean
from kgportal.formats.documents import Path, Problem
from mappings.definitions.exposures import exposures
from mappings.language.spec import EdgeSpec, End, FieldSpec, MappingSpec, NodeSpec, Placed
from mappings.language.values import Value
from mappings.models import NodeType, Rule, Table
from mappings.models.schema import Schema, SchemaElement
from vocabularies.models import Vocabulary

CONCEPT_OPTIONS = ("table", "unmatched", "language")


def check_mapping(spec: MappingSpec) -> list[Problem]:
    return list(dict.fromkeys(_Check(spec).problems()))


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
            yield from self._node(name, node)
        for index, edge in enumerate(self.spec.edges):
            yield from self._edge(edge, ("edges", index))
        for placed in self.spec.placed_values():
            yield from self._value(placed)
        for field in self.spec.field_specs():
            yield from self._field(field)
        yield from exposures(self.spec, self.schema.private)
        for use in self.spec.column_uses():
            if use.ambiguous:
                message = (
                    f"'{use.column}' could be the item of more than one for_each. Give each its own 'as'."
                )
                yield Problem(use.path, message)

    def _node(self, name: str, node: NodeSpec) -> Iterator[Problem]:
        path = ("nodes", name)
        if name in self.spec.named_edges():
            yield Problem(path, f"'{name}' is what an edge of this mapping is called. Choose another name.")
        for type in node.types():
            key = "type" if type == node.type else "type_by"
            yield from _usable("type", type, self.schema.types, (*path, key))
        for other in node.needs:
            yield from check_known("node entry", other, self.spec.nodes, (*path, "needs"))
            if other in self.spec.nodes and self.spec.nodes[other].needs:
                yield Problem(
                    (*path, "needs"), f"'{other}' has needs itself. Name the entries that it needs."
                )

    def _value(self, placed: Placed) -> Iterator[Problem]:
        if placed.role not in ("field", "end"):
            yield from _plain(placed.value, placed.path, "An id" if placed.role == "id" else placed.role)
        for table in placed.value.lookups():
            yield from check_known("table", table, self.tables, (*placed.path, "steps"))

    def _field(self, field: FieldSpec) -> Iterator[Problem]:
        yield from _usable("property", field.property, self.schema.properties, field.path[:-1])
        property, value = self.schema.properties.get(field.property), field.value
        if property is None:
            return
        node = self.spec.nodes.get(field.entry)
        for type in node.types() if node and property.domain else ():
            if type in self.schema.types and not set(property.domain) & set(self.schema.lineage[type]):
                owners = " or ".join(property.domain)
                yield Problem(field.path[:-1], f"'{property}' belongs to {owners}, and {type} is not one.")
        if not property.takes_concepts:
            if field.is_end:
                yield Problem(
                    field.path[:-2], f"'{property}' has no vocabularies, so gives no concept to end at."
                )
            yield from _plain(value, field.path, f"'{property}', which has no vocabularies,")
            return
        if field.is_end and property.private:
            yield Problem(field.path[:-2], f"'{property}' is private, and an edge would show its concepts.")
        if node is None and not field.is_end:
            yield Problem(field.path, f"'{property}' takes concepts, and only nodes can link to those.")
        if value.table:
            yield from check_known("table", value.table, self.tables, (*field.path, "table"))
            if Rule.objects.filter(table__name=value.table, action="replace").exists():
                message = (
                    f"The table '{value.table}' replaces text, and here it must give concepts. "
                    f"Keep replacements in a table of their own, for `steps: [{{lookup: NAME}}]`."
                )
                yield Problem((*field.path, "table"), message)
        if code := value.unmatched and value.unmatched.vocabulary:
            yield from check_known("vocabulary", code, self.closed, (*field.path, "unmatched"))
            if self.closed.get(code):
                yield Problem((*field.path, "unmatched"), f"'{code}' is closed, so it takes no candidates.")

    def _edge(self, edge: EdgeSpec, path: Path) -> Iterator[Problem]:
        for side, end in edge.ends().items():
            yield from self._end(end, (*path, side))
        yield from self._relation(edge, (*path, "relation"), (*path, "from"), (*path, "to"))
        if edge.reverse:
            yield from self._relation(edge.reversed(), *[(*path, "reverse")] * 3)

    def _relation(self, edge: EdgeSpec, path: Path, start_path: Path, end_path: Path) -> Iterator[Problem]:
        yield from _usable("relation", edge.relation, self.schema.relations, path)
        if (relation := self.schema.relations.get(edge.relation)) is None:
            return
        if edge.start.value:
            yield Problem(start_path, "An edge can end at a concept, but not start at one.")
        elif relation.to_concept and not edge.end.value:
            yield Problem(end_path, f"'{relation}' runs to concepts, so its end is {{property, value}}.")
        elif edge.end.value and not relation.to_concept:
            yield Problem(end_path, f"This edge ends at a concept, so '{relation}' needs `to: Concept`.")
        domain, range = relation.from_type, relation.to_type
        for start, end in product(self._types_of(edge.start), self._types_of(edge.end)):
            if relation.undirected and self._fits(start, range) and self._fits(end, domain):
                continue
            for side, type, wanted, place in (
                ("from", start, domain, start_path),
                ("to", end, range, end_path),
            ):
                if not self._fits(type, wanted):
                    yield Problem(place, f"'{relation}' runs {side} {wanted}, and {type} is not one.")

    def _end(self, end: End, path: Path) -> Iterator[Problem]:
        if end.entry:
            yield from check_known("node entry", end.entry, self.spec.nodes, path)
        if end.type:
            yield from _usable("type", end.type, self.schema.types, (*path, "type"))
        for name in end.match:
            yield from _usable("property", name, self.schema.properties, (*path, "match", name))
            if name in self.schema.properties and self.schema.properties[name].takes_concepts:
                yield Problem(
                    (*path, "match", name), f"'{name}' takes concepts, which do not identify a node."
                )

    def _types_of(self, end: End) -> list[str]:
        return self.spec.nodes[end.entry].types() if end.entry in self.spec.nodes else [end.type or ""]

    def _fits(self, type: str, wanted: NodeType | None) -> bool:
        """An unknown type is reported as that, and no further."""
        return wanted is None or type not in self.schema.types or self.schema.is_a(type, wanted.name)


def check_known(noun: str, name: str | None, known: Collection[str], path: Path) -> Iterator[Problem]:
    if name is not None and name not in known:
        yield Problem(path, f"There is no {noun} '{name}'.{did_you_mean(name, known)}")


def _usable(noun: str, name: str, known: Mapping[str, SchemaElement], path: Path) -> Iterator[Problem]:
    yield from check_known(noun, name, known, path)
    if name in known and not known[name].active:
        yield Problem(path, f"The {noun} '{name}' is not active.")


def _plain(value: Value, path: Path, what: str) -> Iterator[Problem]:
    for option in CONCEPT_OPTIONS:
        if getattr(value, option) is not None:
            hint = " To replace text through a table, use `steps: [{lookup: NAME}]`." * (option == "table")
            yield Problem(
                (*path, option), f"{what} is not matched to concepts, so takes no '{option}'.{hint}"
            )
