"""Resolving the ends of edges, which a mapping names by entry, id, `match` or a concept's value."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import product
from typing import NamedTuple

from django.db.models import Q, QuerySet

from ingest.graph.fusion import Fusion, Merges, Node
from ingest.graph.merges import all_merges
from ingest.graph.overrides import Aspect, of_nodes
from ingest.graph.places import locator_of
from ingest.models import EndOverride, Note, NoteData, Run
from ingest.store.reading import Store
from kgportal.db.bulk import batched, each_of
from kgportal.formats.placeholders import is_placeholder, may_be_code, without_scheme
from mappings.models import EdgeEntry, Link, MappingVersion, Term
from mappings.models.schema import Schema
from vocabularies.models import Concept

ENTRY, ID, MATCH, CONCEPT = EdgeEntry.End.values


class EdgeEnd(NamedTuple):
    """An end as stored. `text` is an id, the wanted values of a `match` as JSON, or a term of `field`.

    In an edge that a curator added, `type` may be empty for any, and a concept is named by its URI.
    """

    by: str
    type: str
    text: str
    field: int = 0

    @property
    def values(self) -> list[str]:
        return list(json.loads(self.text).values()) if self.by == MATCH else [self.text]

    @property
    def in_words(self) -> str:
        return " · ".join(self.values)


def ends_named(entry: EdgeEntry, start: str, end: str) -> tuple[EdgeEnd, EdgeEnd]:
    return (
        EdgeEnd(entry.start_by, entry.start_type.name if entry.start_type else "", start),
        EdgeEnd(entry.end_by, entry.end_type.name if entry.end_type else "", end, entry.end_field_id or 0),
    )


def fits(schema: Schema, type: str, wanted: str) -> bool:
    return not wanted or schema.is_a(type, wanted)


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


def end_links() -> QuerySet[Link]:
    """From the terms at which edges end to their concepts. An edge does not end at a candidate."""
    fields = list(EdgeEntry.objects.exclude(end_field=None).values_list("end_field", flat=True))
    links = Link.objects.filter(term__field__in=fields)
    return links.exclude(concept__status=Concept.Status.CANDIDATE)


def decided(ends: Iterable[EdgeEnd]) -> dict[EdgeEnd, str]:
    """Those on which curators have decided, each with the id that it stands for; empty if it is ignored."""
    if not (named := {end for end in ends if end.by in (ID, MATCH)}):
        return {}
    rows = EndOverride.objects.filter(text__in=each_of({end.text for end in named}))
    found = {EdgeEnd(*row[:3]): row[3] for row in rows.values_list("by", "type", "text", "node")}
    return {end: node for end, node in found.items() if end in named}


def texts_leading_to(ids: Collection[str], entries: Iterable[EdgeEntry]) -> set[str]:
    """The stored ends that stand for these ids or URIs by a decision, or as a concept's value."""
    texts = set(EndOverride.objects.filter(node__in=each_of(ids)).values_list("text", flat=True))
    if any(entry.end_field_id for entry in entries):
        texts.update(end_links().filter(concept__uri__in=each_of(ids)).values_list("term__text", flat=True))
    return texts


def ending_at(store: Store, terms: Collection[int]) -> str:
    """A relation of the stored edges that end at these terms. Empty if edges end at none of them."""
    ends = Term.objects.filter(id__in=each_of(terms), field__in=EdgeEntry.objects.values("end_field"))
    if not (rows := list(ends.values_list("field__edge_entries", "text"))):
        return ""
    wanted, texts = store.db.table({"entry": "INT", "end_at": "TEXT"}, rows), {text for _, text in rows}
    among = store.db.among("end_at", texts)
    return f"(FROM {store.ends} SEMI JOIN {wanted} USING (entry, end_at) WHERE {among})"


def with_decided_ids(store: Store, entries: dict[int, EdgeEntry]) -> str:
    """The relation `store.edges`, with what curators decided in place of the ids that ends give."""
    edges, by_type = store.edges, defaultdict(list)
    for type, *decision in EndOverride.objects.filter(by=ID).values_list("type", "text", "node"):
        by_type[type].append(decision)
    for side, column in enumerate(("start_at", "end_at")):
        ends = {id: ends_named(entry, "", "")[side] for id, entry in entries.items()}
        if rows := [(id, *each) for id, end in ends.items() if end.by == ID for each in by_type[end.type]]:
            decisions = store.db.table({"entry": "INT", column: "TEXT", "meant": "TEXT"}, rows)
            edges = f"""(SELECT * EXCLUDE (meant) REPLACE (coalesce(meant, {column}) AS {column})
                FROM {edges} LEFT JOIN {decisions} USING (entry, {column}))"""
    return edges


class EndFinder:
    """Resolves the `wanted` ends in bulk. `merges` must cover their ids, and those that are `decided`.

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
        wanted = set(wanted)
        self.decided = decided(wanted)
        ids = {end.text for end in wanted if end.by == ID}.union(filter(None, self.decided.values()))
        matches = {end for end in wanted if end.by == MATCH}
        named = merges.with_merged(ids.union(end.text for end in wanted if end.by == ENTRY))
        self._hidden = set(map(merges.lead, fusion.overrides.hidden_among(named)))
        self._ignored = {end for end, id in self.decided.items() if not id}
        self._concepts: dict[EdgeEnd, list[str]] = defaultdict(list)
        if values := [end for end in wanted if end.by == CONCEPT]:
            self._resolve(values)
        self._types = fusion.types_of(ids, merges)
        if candidates is None:
            candidates = self._stating(matches) if matches else ()
        self._matches = self._matching(matches, candidates)

    def nodes(self, end: EdgeEnd) -> list[str]:
        """The nodes that an end could be, of which its edge needs exactly one; or its concepts' URIs."""
        if end in self._ignored:
            return []
        if end.by == CONCEPT:
            return self._concepts.get(end, []) if end.field else [end.text]
        if (end := self.meant(end)).by == MATCH:
            return self._matches.get(end, [])
        id = self.merges.lead(end.text)
        if id in self._hidden:
            return []
        if end.by == ID:
            type = self._types.get(id)
            return [id] if type and fits(self.fusion.schema, type, end.type) else []
        return [id]

    def meant(self, end: EdgeEnd) -> EdgeEnd:
        """An end, or the id that a curator pointed it at."""
        return EdgeEnd(ID, end.type, self.decided[end]) if self.decided.get(end) else end

    def ignores(self, *ends: EdgeEnd) -> bool:
        """Whether an edge with these ends is left out, and so waits for nothing."""
        return not self._ignored.isdisjoint(ends)

    def ends(self, entry: EdgeEntry, start: str, end: str) -> list[tuple[str, str]]:
        """What a stored edge connects: one pair, or one for each concept. None while it waits."""
        first, second = ends_named(entry, start, end)
        starts, ends = self.nodes(first), self.nodes(second)
        if len(starts) != 1 or (len(ends) != 1 and second.by != CONCEPT):
            return []
        if entry.relation.undirected and ends[0] < starts[0]:
            return [(ends[0], starts[0])]
        return [(starts[0], each) for each in ends]

    def obstacle(self, end: EdgeEnd) -> str | None:
        """Why an end keeps its edge waiting."""
        nodes = self.nodes(end)
        if len(nodes) == 1 or self.ignores(end):
            return None
        if end.by == CONCEPT:
            return None if nodes else "The value awaits review, so it has no concept yet."
        if (meant := self.meant(end)) != end:
            return f"A curator pointed it at {meant.text}. {self._why_absent(meant)}"
        if nodes:
            return f"{len(nodes):,} nodes of type {end.type} match, among them {' and '.join(nodes[:2])}."
        if end.by == MATCH:
            if _names_nothing(end.values):
                return "It gives a placeholder instead of a value, so it matches nothing."
            return f"No {end.type} matches yet."
        return self._why_absent(end)

    def _why_absent(self, end: EdgeEnd) -> str:
        id = self.merges.lead(end.text)
        if id in self._hidden:
            return "A curator has hidden the node with this id."
        if type := self._types.get(id):
            return f"The node with this id has the type {type}, not {end.type}."
        return f"No {end.type or 'record'} has this id yet."

    def _resolve(self, ends: Collection[EdgeEnd]) -> None:
        terms = Term.objects.filter(
            field__in={end.field for end in ends}, text__in=each_of({end.text for end in ends})
        )
        ignored = terms.filter(state=Term.State.IGNORED).values_list("text", "field")
        self._ignored.update(EdgeEnd(CONCEPT, "", *term) for term in ignored)
        for text, field, uri in sorted(
            end_links().filter(term__in=terms).values_list("term__text", "term__field", "concept__uri")
        ):
            self._concepts[EdgeEnd(CONCEPT, "", text, field)].append(uri)

    def _stating(self, wanted: set[EdgeEnd]) -> Iterator[Node]:
        """The nodes that have one of the wanted values from a row, or may have it from a curator."""
        store, texts = self.fusion.store, {text for end in wanted for text in end.values}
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
    wanted = ends_in(own, entries, ID, MATCH, CONCEPT)
    finder = EndFinder(fusion, all_merges(fusion), wanted.values())
    if not (blocked := {key[2] for key, end in wanted.items() if finder.obstacle(end)}):
        return
    rows = own.db.all(
        f"""SELECT row_id, file, number, entry, start_at, end_at
        FROM {own.edges} JOIN {own.rows} USING (row_id)
        WHERE {own.db.among("start_at", blocked)} OR {own.db.among("end_at", blocked)} ORDER BY row_id, seq"""
    )
    locator = locator_of(run)
    for row_id, file, row, entry, *ends in rows:
        named = ends_named(entries[entry], *ends)
        for end in () if finder.ignores(*named) else named:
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
