"""Conflicts from the index, with what a curator needs to decide them."""

from collections.abc import Iterable
from typing import NamedTuple

from curation.records.decisions import version_of
from curation.records.edge_conflicts import DisputedEdge, disputed_edges
from curation.records.provenance import TracedProperty, trace
from ingest.graph.fusion import Node
from ingest.graph.index.conflicts import Conflict
from ingest.graph.part import Part
from mappings.models import NodeEntry, NodeType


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


def stated_types(node: Node, entries: dict[int, tuple[str, str]]) -> list[tuple[str, list[str]]]:
    return [
        (type, sorted({entries[entry][1] for entry in node.entries if entries[entry][0] == type}))
        for type in (node.type, *node.rival_types)
    ]


def node_entries() -> dict[int, tuple[str, str]]:
    """Each entry's type and source."""
    rows = NodeEntry.objects.values_list("id", "type__name", "mapping__dataset__name")
    created = {-id: (type, "a curator's decision") for id, type in NodeType.objects.values_list("id", "name")}
    return {id: (type, source) for id, type, source in rows} | created


def disputes(conflicts: Iterable[Conflict]) -> list[ConflictDetail]:
    conflicts = list(conflicts)
    part, entries = Part(each.node for each in conflicts if not each.relation), node_entries()
    traced = {
        (id, each.property.name): each for id, some in trace(part, part.nodes()).items() for each in some
    }
    edges = disputed_edges([each for each in conflicts if each.relation])
    found = []
    for conflict in conflicts:
        if edge := edges.get(conflict):
            found.append(ConflictDetail(edge.start, conflict.urgent, edge.traced, [], "", edge))
        elif not conflict.relation and (node := part.node(conflict.node)):
            types = [] if conflict.property else stated_types(node, entries)
            values, version = (
                traced.get((node.id, conflict.property)),
                version_of(part, node, conflict.property),
            )
            found.append(ConflictDetail(node, conflict.urgent, values, types, version))
    return found
