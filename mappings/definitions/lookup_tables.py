"""The tables that `lookup` steps read."""

from collections.abc import Collection

from mappings.definitions.versions import spec_of
from mappings.language.steps.base import Replacements
from mappings.models import Mapping, Rule, Table


def read_replacements(names: Collection[str]) -> dict[str, Replacements]:
    """The content of those tables that exist, by name. A row that names a concept gives its URI."""
    tables = {}
    for table in Table.objects.filter(name__in=names, property=None):
        content = tables[table.name] = Replacements()
        rules = Rule.objects.filter(table=table).order_by("position", "id")
        for match, lookup, replacement, uri in rules.values_list(
            "match", "lookup", "replacement", "concept__uri"
        ):
            getattr(content, match).setdefault(lookup, []).extend(filter(None, [replacement or uri]))
    return tables


def mappings_using(table: Table) -> list[Mapping]:
    """The mappings whose current version has a step that looks values up in the table."""
    possible = Mapping.objects.filter(versions__text__contains='"lookup"').distinct().order_by("name")
    return [mapping for mapping in possible if table.name in spec_of(mapping.current()).lookups()]
