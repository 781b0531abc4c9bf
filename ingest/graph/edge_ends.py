"""Resolving the ends of edges, which a mapping names by entry, by id or by `match` on properties."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from django.db.models import Q

from ingest.graph.fusion import Fusion, Merges, Node
from ingest.graph.merges import all_merges
from ingest.graph.overrides import Aspect, of_nodes
from ingest.graph.places import locator_of
from ingest.models import Note, NoteData, Run
from ingest.store.reading import Store
from kgportal.db.bulk import batched
from kgportal.formats.placeholders import is_placeholder, may_be_code, without_scheme
from mappings.models import EdgeEntry, MappingVersion

ENTRY, ID, MATCH = (by.value for by in (EdgeEntry.End.ENTRY, EdgeEntry.End.ID, EdgeEntry.End.MATCH))


class EdgeEnd(NamedTuple):
    """An end as stored. `text` is an id or, if `by` is `match`, the wanted values as JSON."""

    by: str
    type: str
    text: str


def ends_named(entry: EdgeEntry, start: str, end: str) -> tuple[EdgeEnd, EdgeEnd]:
    return (
        EdgeEnd(entry.start_by, entry.start_type.name if entry.start_type else "", start),
        EdgeEnd(entry.end_by, entry.end_type.name if entry.end_type else "", end),
    )


def ends_in(store: Store, entries: dict[int, EdgeEntry], *by: str) -> dict[tuple[int, str, str], EdgeEnd]:
    """The ends that a store's edges find in one of these ways, by their entry, column and text."""
    found: dict[tuple[int, str, str], EdgeEnd] = {}
    for side, column in enumerate(("start_at", "end_at")):
        kinds = {id: ends_named(entry, "", "")[side] for id, entry in entries.items()}
        if wanted := [id for id, kind in kinds.items() if kind.by in by]:
            sql = (
                f"SELECT DISTINCT entry, {column} FROM {store.edges} WHERE {store.db.among('entry', wanted)}"
            )
            found |= {(id, column, text): kinds[id]._replace(text=text) for id, text in store.db.all(sql)}
    return found


class EndFinder:
    """Resolves the `wanted` ends to nodes, in bulk. `merges` must cover their ids.

    `candidates` are all the nodes that a `match` could find; without them, it searches the statements.
    """

    def __init__(
        self,
        fusion: Fusion,
        merges: Merges,
        wanted: Iterable[EdgeEnd],
        candidates: Iterable[Node] | None = None,
    ) -> None:
        self.fusion, self.merges = fusion, merges
        wanted = list(wanted)
        named = merges.with_merged(end.text for end in wanted if end.by != MATCH)
        self._hidden = set(map(merges.lead, fusion.overrides.hidden_among(named)))
        ids, matches = set(), set()
        for end in wanted:
            if end.by == ID:
                ids.add(end.text)
            elif end.by == MATCH:
                matches.add(end)
        self._types = fusion.types_of(ids, merges)
        if candidates is None:
            candidates = self._stating(matches) if matches else ()
        self._matches = self._matching(matches, candidates)

    def nodes(self, end: EdgeEnd) -> list[str]:
        """The nodes that an end could be. Its edge exists while there is exactly one."""
        if end.by == MATCH:
            return self._matches.get(end, [])
        id = self.merges.lead(end.text)
        if id in self._hidden:
            return []
        if end.by == ID:
            type = self._types.get(id)
            return [id] if type and self.fusion.schema.is_a(type, end.type) else []
        return [id]

    def ends(self, entry: EdgeEntry, start: str, end: str) -> tuple[str, str] | None:
        """The nodes that a stored edge connects. None while an end is missing or ambiguous."""
        first, second = ends_named(entry, start, end)
        starts, ends = self.nodes(first), self.nodes(second)
        if len(starts) != 1 or len(ends) != 1:
            return None
        if entry.relation.undirected and ends[0] < starts[0]:
            return ends[0], starts[0]
        return starts[0], ends[0]

    def obstacle(self, end: EdgeEnd) -> str | None:
        """Why an end keeps its edge waiting."""
        nodes = self.nodes(end)
        if len(nodes) == 1:
            return None
        if nodes:
            return f"{len(nodes):,} nodes of type {end.type} match, among them {' and '.join(nodes[:2])}."
        if end.by == MATCH:
            if _names_nothing(json.loads(end.text).values()):
                return "It gives a placeholder instead of a value, so it matches nothing."
            return f"No {end.type} matches yet."
        id = self.merges.lead(end.text)
        if id in self._hidden:
            return "A curator has hidden the node with this id."
        if type := self._types.get(id):
            return f"The node with this id has the type {type}, not {end.type}."
        return f"No {end.type} has this id yet."

    def _stating(self, wanted: set[EdgeEnd]) -> Iterator[Node]:
        """The nodes that have one of the wanted values from a row, or may have it from a curator."""
        store, texts = self.fusion.store, {text for end in wanted for text in json.loads(end.text).values()}
        facts = f"SELECT node, unnest(facts) AS fact FROM {store.statements}"
        ids = store.db.column(
            f"SELECT DISTINCT node FROM ({facts}) WHERE {store.db.among('fact.value', texts)}"
        )
        names = {name for end in wanted for name in json.loads(end.text)}
        ids += of_nodes(None, Aspect.VALUE).filter(property__in=names).values_list("node", flat=True)
        for some in batched(sorted(set(map(self.merges.lead, ids))), 50_000):
            yield from (node for node in self.fusion.nodes(some, self.merges) if not node.hidden)

    def _matching(self, wanted: set[EdgeEnd], candidates: Iterable[Node]) -> dict[EdgeEnd, list[str]]:
        sought: dict[tuple[str, tuple[str, ...]], dict[tuple[str, ...], EdgeEnd]] = defaultdict(dict)
        for end in wanted:
            properties = json.loads(end.text)
            if not _names_nothing(properties.values()):
                sought[end.type, tuple(properties)][tuple(properties.values())] = end
        found = defaultdict(list)
        for node in candidates:
            for (type, names), by_values in sought.items():
                if self.fusion.schema.is_a(node.type, type):
                    for values in product(*(node.values.shown.get(name, ()) for name in names)):
                        if values in by_values:
                            found[by_values[values]].append(node.id)
        return found


def _names_nothing(values: Iterable[str]) -> bool:
    """Whether a `match` has only placeholders, such as n/a, which identify no node."""
    return all(is_placeholder(value) and not may_be_code(value) for value in map(without_scheme, values))


def waiting_edges(run: Run) -> Iterator[NoteData]:
    """A note on each edge of a run's source that would wait for an end once the run is published."""
    if not run.source.mapping.edge_entries.exclude(start_by=ENTRY, end_by=ENTRY).exists():
        return
    fusion, own = Fusion(Store.with_staged(run)), Store.after(run)
    entries = {
        id: each for id, each in fusion.edge_entries.items() if each.mapping_id == run.dataset.mapping_id
    }
    wanted = ends_in(own, entries, ID, MATCH)
    finder = EndFinder(fusion, all_merges(fusion), wanted.values())
    if not (blocked := {key[2] for key, end in wanted.items() if len(finder.nodes(end)) != 1}):
        return
    rows = own.db.all(
        f"""SELECT row_id, file, number, entry, start_at, end_at
        FROM {own.edges} JOIN {own.rows} USING (row_id)
        WHERE {own.db.among("start_at", blocked)} OR {own.db.among("end_at", blocked)} ORDER BY row_id, seq"""
    )
    locator = locator_of(run)
    for row_id, file, row, entry, *ends in rows:
        for end in ends_named(entries[entry], *ends):
            if end.by != ENTRY and (reason := finder.obstacle(end)):
                place = locator.locate(row_id, file, row)
                yield NoteData(Note.Kind.WAITING, *place, entries[entry].name, end.text, reason)
                break


def match_shapes() -> set[tuple[str, ...]]:
    """The sets of property names that published mappings use in a `match`."""
    matching = EdgeEntry.objects.filter(Q(start_by=EdgeEntry.End.MATCH) | Q(end_by=EdgeEntry.End.MATCH))
    runs = Run.objects.filter(status=Run.Status.SUCCEEDED, dataset__mapping__in=matching.values("mapping"))
    return {
        tuple(sorted(end["match"]))
        for version in MappingVersion.objects.filter(pk__in=runs.values("version"))
        for edge in version.definition.get("edges", ())
        for end in (edge["from"], edge["to"])
        if isinstance(end, dict) and end.get("match")
    }


def match_texts(shown: dict[str, list[str]], shapes: Iterable[tuple[str, ...]]) -> list[str]:
    """Each `match` that finds a node with these values, as `ingest.mapper.mapping.match_text` stores it."""
    return [
        json.dumps(dict(zip(names, values, strict=True)), ensure_ascii=False)
        for names in shapes
        for values in product(*(shown.get(name, ()) for name in names))
    ]
