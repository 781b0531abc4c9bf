"""A source's nodes, as the items that a Marketplace would get."""

from collections.abc import Iterator
from dataclasses import dataclass

from ingest.graph.fusion import Fusion, Node
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part, needs_index
from ingest.models import Dataset, Source
from ingest.store.reading import Store
from kgportal.db.bulk import batched
from kgportal.snapshots import snapshot
from mappings.models import NAME, NodeEntry, Property
from vocabularies.models import Concept

NO_DESCRIPTION = "No description provided."
"""A Marketplace takes no item without one."""


@dataclass(frozen=True)
class LocalItem:
    ids: tuple[str, ...]
    """Its node's own id, and those merged with it."""
    label: str
    description: str
    values: list[tuple[Property, str]]
    concepts: list[tuple[str, Concept]]
    """Each with its property's name."""


def types_of(source: Source) -> list[str]:
    """The types of its nodes, those that take concepts first."""
    entries = NodeEntry.objects.filter(mapping=source.mapping_id).order_by("id")
    fields = source.mapping.fields.filter(active=True, property__kind=Property.Kind.CONCEPT)
    rich = {
        name.removesuffix(f".{property}") for name, property in fields.values_list("name", "property__name")
    }
    ranked = sorted(entries.values_list("name", "type__name"), key=lambda entry: entry[0] not in rich)
    return list(dict.fromkeys(type for _, type in ranked))


def node_ids(source: Source, type: str) -> list[str]:
    store = Store.after(Dataset.objects.get(pk=source.pk).published)
    entries = list(source.mapping.node_entries.filter(type__name=type).values_list("id", flat=True))
    typed = store.db.among("entry", entries)
    return store.db.column(f"SELECT DISTINCT node FROM {store.statements} WHERE {typed} ORDER BY 1")


def items(ids: list[str], description: str) -> Iterator[LocalItem]:
    """Read a batch at a time, so that no transaction is open while the Marketplace is asked."""
    if needs_index():
        catch_up()
    merged: set[str] = set()
    for some in batched(ids, 500):
        with snapshot():
            part = Part(some, Fusion())
            nodes = [node for node in part.nodes() if node.id not in merged]
            links = {node.id: part.concepts_of(node) for node in nodes}
            uris = {uri for found in links.values() for _, uri in found}
            concepts = Concept.objects.select_related("vocabulary").in_bulk(uris, field_name="uri")
        merged.update(node.id for node in nodes if node.merged)
        for node in nodes:
            linked = [(property, concepts[uri]) for property, uri in links[node.id]]
            yield _item(node, part.fusion.schema.properties, description, linked)


def _item(
    node: Node, schema: dict[str, Property], description: str, concepts: list[tuple[str, Concept]]
) -> LocalItem:
    shown = node.values.shown
    values = [
        (schema[name], text) for name in shown if name not in (NAME, description) for text in shown[name]
    ]
    withheld = description in shown and schema[description].private
    described = "\n\n".join(() if withheld else shown.get(description, ())) or NO_DESCRIPTION
    return LocalItem(node.ids, " ".join(node.name.split()), described, values, concepts)
