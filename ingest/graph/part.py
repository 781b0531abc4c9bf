"""A few nodes of the graph, exactly as `Graph` gives them, without reading the rest.

It uses the index where types have `merge_on` or edges have `match`. While the index is out of date, it reads
every statement instead: call `ingest.graph.index.upkeep.catch_up()` first, outside `snapshot()`.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from ingest.graph.concepts import ConceptLinks, corrected_concepts
from ingest.graph.edge_ends import (
    CONCEPT,
    ENTRY,
    ID,
    MATCH,
    EdgeEnd,
    EndFinder,
    decided,
    ends_named,
    match_shapes,
    match_texts,
    texts_leading_to,
)
from ingest.graph.fused_edges import (
    FusedEdge,
    Identity,
    Picks,
    Rulings,
    fuse_edges,
    picks_of,
    removals_in,
    rulings_of,
)
from ingest.graph.fusion import NO_MERGES, Fusion, Merges, Node
from ingest.graph.merges import all_merges, merges_around, merges_by_key, stored_merges
from ingest.graph.places import Place, places
from ingest.graph.stamps import has_present_stamp
from ingest.graph.stored import StoredGraph
from ingest.store.parts import Fact
from ingest.store.reading import Edge
from kgportal.db.bulk import batched
from mappings.models import EdgeEntry, Link, NodeType
from vocabularies.term_ids import terms_stamp


class StatedEdge(NamedTuple):
    """An edge as one row states it, with what became of it."""

    entry: EdgeEntry
    row_id: int
    key: str
    facts: tuple[Fact, ...]
    outgoing: bool
    """Whether its stored start is in the part."""
    far: EdgeEnd
    ends: tuple[str, str] | None
    obstacle: str | None
    """Why it waits, if it has no `ends`."""

    @property
    def identity(self) -> Identity | None:
        return self.ends and (*self.ends, self.entry.relation.name, self.key)


def needs_index() -> bool:
    """Whether a `Part` uses the index, and so is slow while that is out of date."""
    return NodeType.objects.exclude(merge_on=[]).exists() or bool(match_shapes() or terms_stamp())


class Part:
    """The subgraph around some ids: their nodes, and the edges that touch them."""

    def __init__(self, ids: Iterable[str], fusion: Fusion | None = None) -> None:
        self.fusion = fusion or Fusion()
        asked = set(ids)
        self.merges = self._merges(asked)
        self.ids = self.merges.with_merged(asked)
        """The given ids, and those that are merged with them."""
        self._places: dict[int, Place] = {}

    @cached_property
    def by_id(self) -> dict[str, Node]:
        """Its nodes by their own ids, the hidden ones too."""
        return {node.id: node for node in self.fusion.nodes(self.ids, self.merges)}

    def node(self, id: str) -> Node | None:
        """The node that an id is part of, hidden or not."""
        return self.by_id.get(self.merges.lead(id))

    def nodes(self) -> list[Node]:
        return [node for node in self.by_id.values() if not node.hidden]

    def concepts_of(self, node: Node) -> list[tuple[str, str]]:
        """The property and URI of each concept that a node links to."""
        return self._concepts.of(node)

    def places(self, row_ids: Iterable[int]) -> Mapping[int, Place]:
        """Of these rows, among others. A record's values and its edges tend to come from the same ones."""
        if unknown := set(row_ids) - self._places.keys():
            self._places |= places(unknown, self.fusion.store)
        return self._places

    def edges(self) -> list[FusedEdge]:
        """Those that start or end at one of its nodes, by start, end, relation and key."""
        return self.fused(self.stated_edges()[0])

    def fused(self, stated: Iterable[StatedEdge]) -> list[FusedEdge]:
        rows = ((*each.ends, each.entry.relation.name, each.key, each.facts) for each in stated if each.ends)
        return fuse_edges(self.fusion, rows, self.picks)

    @cached_property
    def rulings(self) -> Rulings:
        """What curators decided on its edges."""
        own = [each for each in self.fusion.edge_overrides if each.start in self.ids or each.end in self.ids]
        ends = {id for each in own for id in (each.start, each.end)}
        return rulings_of(self.fusion, own, self._merges(ends)) if own else {}

    @property
    def picks(self) -> Picks:
        return picks_of(self.rulings)

    def stated_edges(
        self, limit: int | None = None, *, inner: bool = False, with_removed: bool = False
    ) -> tuple[list[StatedEdge], bool]:
        """What rows state of its edges, up to `limit` in each direction; and whether that is all.

        With `inner`, it reads only the edges that may have both ends in the part.
        """
        store = self.fusion.store
        stored: list[Edge] = []
        complete = True
        tables = (["edges"] if inner else ["edges", "ends"]) if store.size("edges") else []
        sides = [store.look_up(table, self._texts) for table in tables]
        where = store.db.among("end_at", self._texts) if inner else "true"
        for side in sides:
            stored += (found := store.stated_edges(where, side, limit))
            complete &= len(found) != limit
        stated = self._stated(stored)
        if not complete and any(each.combined for each in self.fusion.schema.properties.values()):
            # The least value or the sum of only some of an edge's rows would be wrong.
            far = Part({id for each in stated for id in each.ends or ()} - self.ids, self.fusion)._texts
            for side, column in zip(sides, ("end_at", "start_at"), strict=False):
                stored += store.stated_edges(f"{where} AND {store.db.among(column, far | self._texts)}", side)
            begun = {each.identity for each in stated}
            stated = [each for each in self._stated(stored) if not each.ends or each.identity in begun]
        if not with_removed and (removed := removals_in(self.rulings)):
            stated = [each for each in stated if each.identity not in removed]
        return stated, complete

    @cached_property
    def _texts(self) -> set[str]:
        """What a stored end may say if it leads into the part."""
        shapes, entries = match_shapes(), self.fusion.edge_entries.values()
        matches = (match_texts(node.values.shown, shapes) for node in (self.nodes() if shapes else ()))
        return self.ids.union(*matches, texts_leading_to(self.ids, entries) if entries else ())

    def _stated(self, edges: Iterable[Edge]) -> list[StatedEdge]:
        entries, stored = self.fusion.edge_entries, {(edge.row_id, edge.seq): edge for edge in edges}
        wanted = {
            end for each in stored.values() for end in ends_named(entries[each.entry], each.start, each.end)
        }
        finder = self._finder(wanted)
        stated: list[StatedEdge] = []
        for _, (row_id, _, id, start, end, key, facts) in sorted(stored.items()):
            first, second = ends_named(entries[id], start, end)
            outgoing = self._holds(first, finder)
            if (outgoing or self._holds(second, finder)) and not finder.ignores(first, second):
                own: list[tuple[str, str] | None] = [
                    ends
                    for ends in finder.ends(entries[id], start, end)
                    if outgoing or not self.ids.isdisjoint(ends)
                ]
                obstacle = finder.obstacle(first) or finder.obstacle(second)
                far = second if outgoing else first
                stated += (
                    StatedEdge(entries[id], row_id, key, facts, outgoing, far, ends, obstacle)
                    for ends in own or [None]
                )
        return stated

    def _holds(self, end: EdgeEnd, finder: EndFinder) -> bool:
        end = finder.meant(end)
        return not self.ids.isdisjoint(finder.nodes(end) if end.by in (MATCH, CONCEPT) else [end.text])

    def _finder(self, wanted: Collection[EdgeEnd]) -> EndFinder:
        sought: dict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
        for match in (json.loads(end.text) for end in wanted if end.by == MATCH):
            sought[tuple(match)].append(tuple(match.values()))
        ids = []
        if sought:
            if not (stored := StoredGraph.if_current(self.fusion.store.db)):
                return EndFinder(self.fusion, self._all_merges, wanted)
            ids = [id for names, values in sought.items() for id in stored.having(names, values)]
        merges = self._merges(
            {end.text for end in wanted if end.by in (ENTRY, ID)}.union(decided(wanted).values())
        )
        return EndFinder(self.fusion, merges, wanted, Part(ids, self.fusion).nodes() if ids else ())

    def _merges(self, ids: set[str]) -> Merges:
        if not (merges_by_key(self.fusion) or self.fusion.overrides.same):
            return NO_MERGES
        if self._merges_are_stored:
            return stored_merges(ids)
        return self._all_merges if merges_by_key(self.fusion) else merges_around(self.fusion, ids)[0]

    @cached_property
    def _merges_are_stored(self) -> bool:
        return has_present_stamp()

    @cached_property
    def _all_merges(self) -> Merges:
        return all_merges(self.fusion)

    @cached_property
    def _concepts(self) -> ConceptLinks:
        terms = {term for node in self.by_id.values() for term in node.values.terms}
        links = (Link.objects.filter(term__in=some) for some in batched(terms))
        added = (corrected_concepts(self.fusion, node.corrections)[0] for node in self.by_id.values())
        return ConceptLinks(self.fusion, links, {uri for some in added for _, uri in some})
