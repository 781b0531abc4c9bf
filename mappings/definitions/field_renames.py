"""Keeping a field, and the decisions that are limited to it, when a mapping calls it by another name.

A field's name comes from its entry, its property and its place among that property's values, so renaming an
entry or reordering values changes it. The stored field is renamed, with its own table and its history.
Rows of earlier runs point at the same field, so a decision holds before the next run and after a rollback.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from itertools import count
from uuid import uuid4

from kgportal.errors import ConflictError
from mappings.history import references
from mappings.history.kinds import Reference, RefType
from mappings.language.spec import EdgeSpec, FieldSpec, MappingSpec, NodeSpec
from mappings.models import Field, Mapping, Property, Table, Term
from mappings.resolution.refresh import refresh

_REMOVED = re.compile(r" \(removed( \d+)?\)$")
_EVIDENCE = (
    ("name", "origin", "nodes"),
    ("origin", "nodes"),
    ("name", "origin"),
    ("entry", "origin"),
    ("origin",),
    ("name",),
    ("nodes",),
)
"""Sets of attributes by which an old field is matched to a new one, the most reliable first."""


@dataclass(frozen=True)
class _FieldVersion:
    """A field as one version of a mapping has it. What is not known is None."""

    name: str
    property: str
    origin: str | None = None
    entry: str | None = None
    nodes: str | None = None
    """Its entry's type, id and conditions, which identify the entry if that is renamed."""

    def clue(self, parts: tuple[str, ...]) -> Hashable:
        """Its property and the named attributes, to compare it by. None if one of them is unknown."""
        values = [_REMOVED.sub("", self.name) if part == "name" else getattr(self, part) for part in parts]
        return None if None in values else (self.property, *values)


def follow_fields(mapping: Mapping, old: MappingSpec, new: MappingSpec) -> None:
    """Rename the stored fields for a new version, before that is saved. Call it under `Project.lock()`.

    A field with decisions is refused if it may have become one of the new fields, and it is unclear which.
    """
    of_concepts = _concept_properties()
    before, after = _field_versions(old, of_concepts), _field_versions(new, of_concepts)
    current = {(each.name, each.property) for each in before}
    fields = mapping.fields.filter(property__name__in=of_concepts)
    stored = fields.values_list("name", "property__name", "origin")
    earlier = [_FieldVersion(*row) for row in stored if row[:2] not in current]
    earlier += _without_field(mapping, of_concepts)
    decided = _decided(mapping, [each.name for each in (*before, *earlier)])

    # A field that was removed and returns unchanged gets its decisions back.
    staying = {(each.name, each.origin) for each in before}
    arriving = [each for each in after if (each.name, each.origin) not in staying]
    pairs = _paired([each for each in earlier if each.name in decided], arriving, [("name", "origin")])
    pairs |= _paired(before, [each for each in after if each not in pairs.values()], _EVIDENCE)
    kept = {pairs[each] for each in before if each in pairs}
    for each in before:
        if each not in pairs and each.name in decided:
            _require_no_successor(mapping, each, [other for other in after if other not in kept])
    unpaired = [each for each in after if each not in pairs.values()]
    pairs |= _paired([each for each in earlier if each not in pairs], unpaired, _EVIDENCE)

    names = {was: now.name for was, now in pairs.items() if was.name != now.name}
    taken = {each.name for each in (*before, *earlier, *after)}
    wanted = {(each.name, each.property) for each in after}
    for each in (*before, *earlier):
        in_the_way = (each.name, each.property) in wanted
        if each not in pairs and (in_the_way or (each in before and each.name in decided)):
            names[each] = _removed_name(each.name, taken)
            taken.add(names[each])
    _rename(mapping, names)


def adopt_tables(mapping: Mapping, spec: MappingSpec) -> list[str]:
    """Find the field of each table that a loaded history names and the mapping lacks. Gives warnings.

    Such a table is left when an entry is renamed in a project folder, and a new portal loads that folder.
    """
    of_concepts = _concept_properties()
    orphans = [each for each in _without_field(mapping, of_concepts) if not _REMOVED.search(each.name)]
    fields = _field_versions(spec, of_concepts)
    decided = _decided(mapping, [each.name for each in (*orphans, *fields)])
    orphans = [each for each in orphans if each.name in decided]
    pairs = _paired(orphans, [each for each in fields if each.name not in decided], [()])
    _rename(mapping, {was: now.name for was, now in pairs.items()})
    return [
        f"The decisions on the field {each.name} follow it to {pairs[each].name}."
        if each in pairs
        else f"The decisions on the field {each.name} have no effect, since the mapping has no such field. "
        "If it was renamed, load it under its old name first."
        for each in orphans
    ]


def _require_no_successor(mapping: Mapping, lost: _FieldVersion, new: list[_FieldVersion]) -> None:
    if rivals := [each.name for each in new if each.property == lost.property or each.origin == lost.origin]:
        raise ConflictError(
            f"The field {lost.name} of {mapping} has decisions of its own, in the table "
            f"{Table.name_for_field(mapping.name, lost.name)}, and it is unclear whether it has become "
            f"{' or '.join(rivals)}. To keep them, rename the entry first and change the rest in a "
            "second step. To set them aside, take the field out first."
        )


def _concept_properties() -> set[str]:
    """The properties that take concepts. Only their fields can have tables."""
    return set(Property.objects.filter(kind=Property.Kind.CONCEPT).values_list("name", flat=True))


def _field_versions(spec: MappingSpec, properties: Collection[str]) -> list[_FieldVersion]:
    parts: dict[str, NodeSpec | EdgeSpec] = {**spec.nodes, **spec.named_edges()}

    def version_of(field: FieldSpec) -> _FieldVersion:
        made = parts[field.entry].model_dump_json(include={"type", "id", "relation", "for_each", "where"})
        return _FieldVersion(field.name, field.property, field.value.in_words(), field.entry, made)

    return [version_of(field) for field in spec.field_specs() if field.property in properties]


def _without_field(mapping: Mapping, properties: Collection[str]) -> list[_FieldVersion]:
    """Fields known only by their table: those of a loaded history, or of a deleted source of this name."""
    prefix = Table.name_for_field(mapping.name, "")
    tables = Table.objects.filter(name__startswith=prefix, property=None).values_list("name", flat=True)
    names = {name.removeprefix(prefix) for name in tables if name.startswith(prefix)}
    found = []
    for name in sorted(names - set(mapping.fields.values_list("name", flat=True))):
        plain = re.sub(r"#\d+$", "", _REMOVED.sub("", name))
        if endings := [property for property in properties if plain.endswith(f".{property}")]:
            found.append(_FieldVersion(name, max(endings, key=len)))
    return found


def _decided(mapping: Mapping, names: Collection[str]) -> set[str]:
    """The names of those fields that a rule or a waiting proposal is limited to."""
    fields = {Reference(RefType.FIELD, Table.name_for_field(mapping.name, name)): name for name in names}
    return {fields[use.reference] for use in references.uses(fields)}


def _paired(
    old: list[_FieldVersion], new: list[_FieldVersion], evidence: Collection[tuple[str, ...]]
) -> dict[_FieldVersion, _FieldVersion]:
    """Match old fields to new ones, trying each set of attributes in turn. Only one-to-one matches count."""
    pairs: dict[_FieldVersion, _FieldVersion] = {}
    for parts in evidence:
        alike: dict[Hashable, tuple[list[_FieldVersion], list[_FieldVersion]]] = defaultdict(lambda: ([], []))
        for side, (fields, paired) in enumerate(((old, set(pairs)), (new, set(pairs.values())))):
            for each in fields:
                if each not in paired and (clue := each.clue(parts)):
                    alike[clue][side].append(each)
        pairs |= {was[0]: now[0] for was, now in alike.values() if len(was) == len(now) == 1}
    return pairs


def _removed_name(name: str, taken: Collection[str]) -> str:
    names = (f"{name} (removed{f' {number}' if number > 1 else ''})" for number in count(1))
    return next(each for each in names if each not in taken)


def _rename(mapping: Mapping, names: dict[_FieldVersion, str]) -> None:
    """Rename them all at once, since two may swap their names."""
    if not names:
        return
    stored = {(each.name, each.property.name): each for each in mapping.fields.select_related("property")}
    fields = {stored[key]: name for was, name in names.items() if (key := (was.name, was.property)) in stored}
    for version in mapping.versions.defer("text"):
        version.renamed_fields = {field.name: field.pk for field in fields} | version.renamed_fields
        version.save(update_fields=["renamed_fields"])

    table_names = {
        Table.name_for_field(mapping.name, was.name): Table.name_for_field(mapping.name, name)
        for was, name in names.items()
    }
    tables = {each: table_names[each.name] for each in Table.objects.filter(name__in=table_names)}
    for name in tables.values():
        Table.check_length(name)
    Table.objects.filter(name__in=set(tables.values()) - table_names.keys(), rules=None).delete()
    renamed: list[tuple[Field | Table, str]] = [*fields.items(), *tables.items()]
    for row, name in [*((row, uuid4().hex) for row, _ in renamed), *renamed]:
        row.name = name
        row.save(update_fields=["name"])
    references.rename_fields(table_names)
    # A stored field keeps its table, unless that was known only by its name.
    if len(fields) < len(names):
        refresh(Term.objects.filter(field__mapping=mapping, field__name__in=names.values()))
