"""Conflicts and likely duplicates from the index, with what a curator needs to decide them."""

from collections.abc import Iterable
from typing import NamedTuple

from curation.records.decisions import version_of
from curation.records.edge_conflicts import DisputedEdge, disputed_edges
from curation.records.provenance import TracedProperty, trace
from ingest.graph.fusion import Node
from ingest.graph.index.conflicts import Conflict
from ingest.graph.part import Part
from ingest.graph.stored import StoredGraph
from ingest.models import NodeOverride
from mappings.models import NAME, NodeEntry, NodeType
from mappings.models.schema import Schema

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


def duplicate_groups() -> list[list[str]]:
    """The ids of records whose types are related and whose names have the same words, until told apart."""
    graph = StoredGraph()
    db, lineage = graph.db, Schema.read().lineage
    families = db.table(
        {"type": "TEXT", "family": "TEXT"}, ((type, each[-1]) for type, each in lineage.items())
    )
    distinct = NodeOverride.objects.filter(aspect=NodeOverride.Aspect.DISTINCT).values_list("node", flat=True)
    return db.column(
        f"""SELECT list(id ORDER BY decided, id) FROM (
            SELECT *, {db.among("id", list(distinct))} AS decided
            FROM {graph.records} JOIN {families} USING (type)
            WHERE NOT hidden AND name <> id AND sort_name <> ''
        ) GROUP BY family,
            list_sort(list_distinct(string_split(sort_name, ' ')
                || regexp_extract_all(name, '\\w([+#]+)', 1)))
        HAVING count(*) > 1 AND NOT bool_and(decided) ORDER BY count(*), min(id)"""
    )


def comparisons(groups: Iterable[list[str]]) -> list[ComparedGroup]:
    groups = list(groups)
    part, entries = Part(id for ids in groups for id in ids[:COMPARED]), node_entries()
    compared = []
    for ids in groups:
        size, nodes = len(ids), [node for id in sorted(ids[:COMPARED]) if (node := part.node(id))]
        names = sorted({name for node in nodes for name in node.values.shown} - {NAME})
        rows = [(name, [node.values.shown.get(name, []) for node in nodes]) for name in names]
        same = [name for name, values in rows if all(each == values[0] for each in values)]
        sourced = [(node, sorted({entries[entry][1] for entry in node.entries})) for node in nodes]
        compared.append(ComparedGroup(size, sourced, [row for row in rows if row[0] not in same], same))
    return compared
