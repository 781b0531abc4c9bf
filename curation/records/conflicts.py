"""Conflicts and likely duplicates from the index, with what a curator needs to decide them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import F, Window
from django.db.models.functions import RowNumber

from curation.records.decisions import version_of
from curation.records.edge_conflicts import DisputedEdge, disputed_edges
from curation.records.provenance import TracedProperty, trace
from ingest.graph.fusion import Node
from ingest.graph.part import Part
from ingest.models.search import Conflict, DuplicateGroup, SearchEntry
from mappings.models import NAME, NodeEntry

COMPARED = 20
"""How many records of a group are shown side by side."""


class ConflictDetail(NamedTuple):
    node: Node
    urgent: bool
    traced: TracedProperty | None
    """None if it is the types that differ."""
    types: list[tuple[str, list[str]]]
    """Each of those, with the sources that give it."""
    version: str
    edge: DisputedEdge | None = None
    """Set if it is an edge's rows that differ. `node` is then its start."""


class ComparedGroup(NamedTuple):
    size: int
    nodes: list[tuple[Node, list[str]]]
    """Each with its sources."""
    differences: list[tuple[str, list[list[str]]]]
    """Properties on which they differ, with each node's values."""
    agreements: list[str]


def stated_types(node: Node, entries: dict[int, tuple[str, str]]) -> list[tuple[str, list[str]]]:
    return [
        (type, sorted({entries[entry][1] for entry in node.entries if entries[entry][0] == type}))
        for type in (node.type, *node.rival_types)
    ]


def node_entries() -> dict[int, tuple[str, str]]:
    """Each entry's type and source."""
    rows = NodeEntry.objects.values_list("id", "type__name", "mapping__dataset__name")
    return {id: (type, source) for id, type, source in rows}


def disputes(conflicts: Iterable[Conflict]) -> list[ConflictDetail]:
    conflicts = list(conflicts)
    part, entries = Part(each.node for each in conflicts if not each.relation), node_entries()
    traced = {
        (id, each.property.name): each for id, some in trace(part, part.nodes()).items() for each in some
    }
    edges = disputed_edges([each for each in conflicts if each.relation])
    found = []
    for conflict in conflicts:
        if edge := edges.get(conflict.pk):
            found.append(ConflictDetail(edge.start, conflict.urgent, edge.traced, [], "", edge))
        elif not conflict.relation and (node := part.node(conflict.node)):
            types = [] if conflict.property else stated_types(node, entries)
            values, version = (
                traced.get((node.id, conflict.property)),
                version_of(part, node, conflict.property),
            )
            found.append(ConflictDetail(node, conflict.urgent, values, types, version))
    return found


def comparisons(groups: Iterable[DuplicateGroup]) -> list[ComparedGroup]:
    sizes = {group.likeness: group.size for group in groups}
    # Those that no curator has looked at come first, so that a large group can be worked through.
    place = Window(RowNumber(), partition_by=F("likeness"), order_by=["distinct", "id"])
    listed = SearchEntry.objects.filter(likeness__in=sizes).annotate(place=place).filter(place__lte=COMPARED)
    members = defaultdict(list)
    for likeness, id in listed.values_list("likeness", "node"):
        members[likeness].append(id)
    part, entries = Part(id for ids in members.values() for id in ids), node_entries()
    compared = []
    for likeness, size in sizes.items():
        nodes = [node for id in sorted(members[likeness]) if (node := part.node(id))]
        names = sorted({name for node in nodes for name in node.values.shown} - {NAME})
        rows = [(name, [node.values.shown.get(name, []) for node in nodes]) for name in names]
        same = [name for name, values in rows if all(each == values[0] for each in values)]
        sourced = [(node, sorted({entries[entry][1] for entry in node.entries})) for node in nodes]
        compared.append(ComparedGroup(size, sourced, [row for row in rows if row[0] not in same], same))
    return compared
