"""Adding to the schema and changing it, by declarations as `project.yaml` has them."""

from collections.abc import Collection, Iterator
from typing import Any

from kgportal.errors import did_you_mean
from kgportal.formats.documents import Document, Path, Problem
from kgportal.models import Project
from mappings.definitions.checks import check_known
from mappings.history import kinds, references
from mappings.history.kinds import Reference, RefType
from mappings.models import KEYWORD, NAME, NodeType, Property, Relation, Table, Term
from mappings.models.schema import CONCEPT_LABEL, Schema
from mappings.resolution.refresh import deferred_resolution, refresh
from mappings.schema.spec import ElementSpec, PropertySpec, SchemaSpec
from mappings.signals import made_private
from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary


def save_schema(document: Document) -> None:
    """Create or update each type, property and relation that a document declares. Others stay."""
    spec = document.read_as(SchemaSpec)
    with Project.lock() as project, deferred_resolution():
        schema = Schema.read()
        document.refuse(_problems(spec, schema, project.prefixes))
        for name, type in spec.types.items():
            NodeType.objects.update_or_create(name=name, defaults=type.model_dump(exclude={"is_a"}))
        types = NodeType.objects.in_bulk(field_name="name")
        for name, type in spec.types.items():
            NodeType.objects.filter(name=name).update(is_a=types.get(type.is_a))
        for name, property in spec.properties.items():
            _save_property(name, property)
        for name, relation in spec.relations.items():
            ends = {"from_type": types.get(relation.from_type), "to_type": types.get(relation.to_type)}
            to_concept = {"to_concept": relation.to_type == CONCEPT_LABEL and CONCEPT_LABEL not in types}
            Relation.objects.update_or_create(name=name, defaults=relation.model_dump() | ends | to_concept)
        document.refuse(_check_retyping(schema))
        if {name for name, each in spec.properties.items() if each.private} - schema.private:
            made_private.send(Property)


def declarations() -> dict[str, dict[str, dict[str, Any]]]:
    """The whole schema as `project.yaml` has it."""
    types = NodeType.objects.select_related("is_a")
    relations = Relation.objects.select_related("from_type", "to_type")
    properties = {
        each: {"vocabularies": [vocabulary.code for vocabulary in each.vocabularies.all()]}
        if each.takes_concepts
        else {"type": each.kind, "many": each.many, "fuse": each.fuse}
        for each in Property.objects.prefetch_related("vocabularies")
    }
    sections: dict[str, dict[Any, dict[str, Any]]] = {
        "types": {
            each: {"is_a": each.is_a and each.is_a.name, "code": each.code, "merge_on": each.merge_on}
            | {"required": each.required, "recommended": each.recommended}
            | {"identified_by": each.identified_by}
            for each in types
        },
        "properties": {
            each: own | {"domain": each.domain, "private": each.private} for each, own in properties.items()
        },
        "relations": {
            each: {
                "from": each.from_type and each.from_type.name,
                "to": CONCEPT_LABEL if each.to_concept else each.to_type and each.to_type.name,
                "undirected": each.undirected,
            }
            for each in relations
        },
    }
    data = {
        section: {each.name: own | {"iri": each.iri, "active": each.active} for each, own in elements.items()}
        for section, elements in sections.items()
    }
    return declarations_in(SchemaSpec.model_validate(data))


def declarations_in(spec: SchemaSpec) -> dict[str, dict[str, dict[str, Any]]]:
    """A spec in its shortest spelling, which is equal wherever the meaning is."""
    data = {
        section: {
            name: each.model_dump(by_alias=True, exclude_defaults=True) for name, each in elements.items()
        }
        for section in SchemaSpec.model_fields
        for elements in [getattr(spec, section)]
    }
    for name, property in spec.properties.items():
        if property.fuse == "unite":  # `many` says it all.
            del data["properties"][name]["fuse"]
        if (codes := _vocabularies(name, property)) is not None:
            data["properties"][name].pop("many", None)
            data["properties"][name]["vocabularies"] = sorted(codes)
    return data


def _vocabularies(name: str, spec: PropertySpec) -> set[str] | None:
    if name == KEYWORD:
        return {KEYWORD_VOCABULARY, *(spec.vocabularies or ())}
    return None if spec.vocabularies is None else set(spec.vocabularies)


def _save_property(name: str, spec: PropertySpec) -> None:
    codes = _vocabularies(name, spec)
    kind = {"kind": spec.type, "many": spec.many} if codes is None else {"kind": "concept", "many": True}
    fuse = Property.Fuse.PRIORITY if spec.fuse == "unite" else spec.fuse
    property, _ = Property.objects.update_or_create(
        name=name,
        defaults=spec.model_dump(include={"iri", "active", "domain", "private"}) | {"fuse": fuse, **kind},
    )
    if codes is not None:
        Table.of(property)
    if set(property.vocabularies.values_list("code", flat=True)) != (codes or set()):
        property.vocabularies.set(Vocabulary.objects.filter(code__in=codes or ()))
        # Other fields store concepts under this property too, if it is the first to allow their vocabulary.
        refresh(Term.objects.all())


def _problems(spec: SchemaSpec, schema: Schema, prefixes: Collection[str]) -> Iterator[Problem]:
    parents = {name: line[1] if len(line) > 1 else None for name, line in schema.lineage.items()}
    parents |= {name: type.is_a for name, type in spec.types.items()}
    codes = set(Vocabulary.objects.values_list("code", flat=True))
    for section in SchemaSpec.model_fields:
        for name, element in getattr(spec, section).items():
            yield from _check_iri(element, prefixes, (section, name, "iri"))
    for name, type in spec.types.items():
        yield from check_known("type", type.is_a, parents, ("types", name, "is_a"))
        if (type.code or name) == CONCEPT_LABEL:
            yield Problem(
                ("types", name), f"Exports label concepts '{CONCEPT_LABEL}'. Give this type a code."
            )
        elif name == CONCEPT_LABEL and any(each.to_concept for each in schema.relations.values()):
            yield Problem(("types", name), f"'{name}' is where some relations end. Choose another name.")
        line = [name]
        while (above := parents.get(line[-1])) and above not in line:
            line.append(above)
        if above == name:
            yield Problem(
                ("types", name, "is_a"), f"The types form a circle: {' is a '.join([*line, name])}."
            )
    for name, property in spec.properties.items():
        for code in property.vocabularies or ():
            yield from check_known("vocabulary", code, codes, ("properties", name, "vocabularies"))
        for domain in property.domain:
            yield from check_known("type", domain, parents, ("properties", name, "domain"))
        if property.private and _vocabularies(name, property) is not None:
            yield Problem(
                ("properties", name, "private"),
                f"'{name}' cannot be private, since its values become concepts, which vocabularies show. "
                "Keep private values in a property of the type text.",
            )
        if name == KEYWORD and ("type" in property.model_fields_set or not property.active):
            yield Problem(
                ("properties", name), "keyword holds the candidates: it stays active and has no type."
            )
        if name == NAME and property.model_dump(exclude_defaults=True).keys() - {"iri", "fuse"}:
            yield Problem(
                ("properties", name), "name is built in, as a single text. Only its iri and fuse can be set."
            )
    yield from _check_merge_on(spec, schema)
    yield from _check_expected(spec, {*schema.properties, *spec.properties})
    for name, relation in spec.relations.items():
        path = ("relations", name)
        if relation.from_type == CONCEPT_LABEL and CONCEPT_LABEL not in parents:
            yield Problem((*path, "from"), "A relation can end at concepts, but not start at them.")
        else:
            yield from check_known("type", relation.from_type, parents, (*path, "from"))
        if relation.to_type != CONCEPT_LABEL or CONCEPT_LABEL in parents:
            yield from check_known("type", relation.to_type, parents, (*path, "to"))
        elif relation.undirected:
            yield Problem((*path, "undirected"), "A relation that ends at concepts has a direction.")


def _check_merge_on(spec: SchemaSpec, schema: Schema) -> Iterator[Problem]:
    takes_concepts = {name: each.takes_concepts for name, each in schema.properties.items()}
    takes_concepts |= {name: _vocabularies(name, each) is not None for name, each in spec.properties.items()}
    for name, type in spec.types.items():
        for property in type.identified_by:
            yield from check_known("property", property, takes_concepts, ("types", name, "identified_by"))
        path = ("types", name, "merge_on")
        for property in type.merge_on:
            yield from check_known("property", property, takes_concepts, path)
            if takes_concepts.get(property):
                yield Problem(path, f"'{property}' holds concepts, which do not identify a node.")


def _check_expected(spec: SchemaSpec, properties: Collection[str]) -> Iterator[Problem]:
    for name, type in spec.types.items():
        for level in ("required", "recommended"):
            for property in getattr(type, level):
                yield from check_known("property", property, properties, ("types", name, level))
        for property in sorted({*type.required} & {*type.recommended}):
            yield Problem(("types", name), f"'{property}' can be required or recommended, but not both.")


def _check_retyping(before: Schema) -> Iterator[Problem]:
    """What curators gave a property is stored as its earlier type had it, and must suit the saved one."""
    for name, new in Property.objects.in_bulk(field_name="name").items():
        old = before.properties.get(name, new)
        if (old.kind, old.many) == (new.kind, new.many):
            continue
        found = [use for use in references.uses([Reference(RefType.PROPERTY, name)]) if use.kind != "schema"]
        if old.many == new.many and not (old.takes_concepts or new.takes_concepts):
            found = [use for use in found if any(kinds.kind(use.kind).misfits({use.subject: use.state}))]
        if found:
            yield Problem(
                ("properties", name),
                f"'{name}' keeps its type and its number of values while {references.in_words(found)} "
                "use it. Take those back first, or add another property.",
            )


def _check_iri(element: ElementSpec, prefixes: Collection[str], path: Path) -> Iterator[Problem]:
    prefix, colon, rest = element.iri.partition(":")
    if any(character.isspace() or character in '<>"{}|\\^`' for character in element.iri):
        yield Problem(path, f"'{element.iri}' holds a space or another character that an IRI cannot have.")
    elif element.iri and not (colon and (prefix in prefixes or prefix == "urn" or rest.startswith("//"))):
        hint = did_you_mean(prefix, prefixes)
        yield Problem(path, f"'{element.iri}' is no full IRI, and starts with no declared prefix.{hint}")
