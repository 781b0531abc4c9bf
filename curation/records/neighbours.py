"""A record's edges, with the records at their other ends and the rows that state them."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ingest.graph.fusion import Node
from ingest.graph.links import record_url
from ingest.graph.part import Part
from ingest.graph.places import Place, places
from ingest.graph.stored import StoredGraph
from mappings.models import Relation


class Named(NamedTuple):
    id: str
    name: str
    type: str

    @property
    def url(self) -> str:
        return record_url(self.id)


class Neighbour(NamedTuple):
    relation: Relation
    outgoing: bool
    """Always, if the relation is undirected."""
    other: Named
    key: str
    shown: list[tuple[str, list[str]]]
    outvoted: list[tuple[str, list[str]]]
    places: list[Place]


class Waiting(NamedTuple):
    relation: Relation
    outgoing: bool
    end: str
    reason: str
    place: Place


class Neighbourhood(NamedTuple):
    edges: list[Neighbour]
    waiting: list[Waiting]
    complete: bool


def neighbourhood(part: Part, node: Node, limit: int) -> Neighbourhood:
    """The edges of a node, from up to `limit` rows in each direction. `part` must hold only that node."""
    stated, complete = part.stated_edges(limit)
    located = places((each.row_id for each in stated), part.fusion.store)
    origins, waiting = defaultdict(list), []
    for each in stated:
        relation, place = each.entry.relation, located[each.row_id]
        if each.ends:
            origins[*each.ends, relation.name, each.key].append(place)
        else:
            waiting.append(Waiting(relation, each.outgoing, each.far.text, each.obstacle or "", place))
    fused = part.fused(stated)
    others = _named(part, {end for edge in fused for end in edge[:2]})
    edges = []
    for start, end, relation, values, key in fused:
        other = end if start == node.id else start
        outgoing = start == node.id or relation.undirected
        named = others.get(other, Named(other, other, ""))
        shown, outvoted = list(values.shown.items()), list(values.outvoted.items())
        stating = origins[start, end, relation.name, key]
        edges.append(Neighbour(relation, outgoing, named, key, shown, outvoted, stating))
    edges.sort(key=lambda edge: (not edge.outgoing, edge.relation.name, edge.other.name.casefold()))
    return Neighbourhood(edges, waiting, complete)


def _named(part: Part, ids: Collection[str]) -> dict[str, Named]:
    if not (ids and (stored := StoredGraph.if_current(part.fusion.store.db))):
        return {node.id: Named(node.id, node.name, node.type) for node in Part(ids, part.fusion).nodes()}
    rows = stored.db.all(f"SELECT id, name, type FROM {stored.records} WHERE {stored.db.among('id', ids)}")
    return {row[0]: Named(*row) for row in rows}
