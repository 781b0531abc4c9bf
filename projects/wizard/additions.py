"""The types, properties, relations and tables that saving a draft adds. It never changes existing ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from rapidfuzz.distance import OSA

from kgportal.errors import did_you_mean
from kgportal.files.names import check_name
from kgportal.formats.documents import Document
from kgportal.models import Project, User
from mappings.models import Property, Table
from mappings.models.schema import CONCEPT_LABEL, Schema
from mappings.schema.declarations import save_schema
from mappings.schema.names import check_new_name
from mappings.tables.edits import import_entries
from mappings.tables.files import read_table_file, vocabularies_of
from projects.models.drafts import Draft
from projects.wizard.names import steps_of, unnumbered

Additions = dict[str, dict[str, dict[str, Any]]]
"""As `types`, `properties` and `relations` of `project.yaml`; `tables` may each have `rows`, as CSV."""

SECTIONS = ("types", "properties", "relations")
NOUNS = {"types": "type", "properties": "property", "relations": "relation", "tables": "table"}


def allowed_vocabularies() -> dict[str, set[str]]:
    """The codes of the vocabularies that each property takes."""
    allowed = defaultdict(set)
    for name, code in Property.objects.exclude(vocabularies=None).values_list("name", "vocabularies__code"):
        allowed[name].add(code)
    return allowed


def pending(draft: Draft, schema: Schema | None = None) -> Additions:
    """The draft's additions that its mapping still names, and that the schema still lacks."""
    schema, named = schema or Schema.read(), set(_words(draft.definition))
    parents = {
        name: each["is_a"] for name, each in draft.additions.get("types", {}).items() if each.get("is_a")
    }
    while above := {parents[name] for name in named & parents.keys()} - named:
        named |= above
    found = {
        section: {
            name: declaration
            for name, declaration in sorted(draft.additions.get(section, {}).items())
            if name in named and name not in getattr(schema, section)
        }
        for section in SECTIONS
    }
    tables = {name: each for name, each in draft.additions.get("tables", {}).items() if name in named}
    existing = set(Table.objects.filter(name__in=tables).values_list("name", flat=True))
    found["tables"] = {name: each for name, each in tables.items() if name not in existing}
    types = {*schema.types, *found["types"], CONCEPT_LABEL}
    found["relations"] = {
        name: {key: value for key, value in relation.items() if key not in ("from", "to") or value in types}
        for name, relation in found["relations"].items()
    }
    return found


def add(user: User | None, additions: Additions) -> None:
    if declarations := {section: additions[section] for section in SECTIONS if additions[section]}:
        schema = Schema.read()
        for section, elements in declarations.items():
            taken = list(getattr(schema, section))
            for name in elements:
                check_new_name(NOUNS[section], name, taken)
                taken.append(name)
        save_schema(Document(declarations, "Additions to the schema"))
    for name, declaration in additions["tables"].items():
        check_name("table", name, Table.objects.values_list("name", flat=True))
        table = Table.objects.create(name=name)
        if rows := declaration.get("rows"):
            entries = read_table_file(f"{name}.csv", rows.encode(), vocabularies_of(table)).entries
            import_entries(user, table, entries, whole=True, note="Came with a new source.")


@contextmanager
def with_additions(draft: Draft) -> Iterator[None]:
    """Apply the draft's additions inside a transaction that is rolled back at the end of the block."""
    with Project.lock():
        add(None, pending(draft))
        yield
        transaction.set_rollback(True)


def in_words(draft: Draft, schema: Schema) -> list[dict[str, str]]:
    columns = {steps_of(each["name"])[-1] for each in (draft.profile or {}).get("columns", ())}
    return [
        {
            "noun": NOUNS[section],
            "name": name,
            "detail": _detail(section, declaration),
            "hint": "" if steps_of(name)[-1] in columns else _hint(name, getattr(schema, section, ())),
        }
        for section, declarations in pending(draft, schema).items()
        for name, declaration in declarations.items()
    ]


def _hint(name: str, known: Iterable[str]) -> str:
    """Suggest a name only for a likely typo: `city` is none of `activity`, nor `year_2` of `year`."""
    near = (
        each
        for each in known
        if each != unnumbered(name) and OSA.distance(name.casefold(), each.casefold()) <= 1 + len(name) // 12
    )
    return did_you_mean(name, near) if len(name) > 4 else ""


def _detail(section: str, declaration: dict[str, Any]) -> str:
    if section == "relations":
        return f"from {declaration.get('from', 'any type')} to {declaration.get('to', 'any type')}"
    if "vocabularies" in declaration:
        return f"concepts of {', '.join(declaration['vocabularies'])}"
    if section == "properties":
        words = [
            declaration.get("type", "text"),
            declaration.get("many") and "several",
            declaration.get("fuse"),
        ]
        return ", ".join(filter(None, words))
    return ""


def _words(data: Any) -> Iterator[str]:
    """Every key and text, since the mapping may be unfinished, and can name an element in many places."""
    if isinstance(data, dict):
        yield from data
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _words(item)
    elif isinstance(data, str):
        yield data
