"""Fusion: combining all that rows state of a node or an edge into one set of values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ingest.graph.corrections import Corrections
from ingest.graph.overrides import Correction, NodeOverrides
from ingest.graph.votes import PICKS, Votes
from ingest.models import EdgeOverride, MergeOverride, Source
from ingest.store.parts import FACTS, Fact
from ingest.store.reading import Store
from mappings.models import NAME, EdgeEntry, Field, NodeEntry
from mappings.models.schema import Schema
from vocabularies.term_ids import terms_stamp

FUSION_REVISION = 3
"""Raise it when a release fuses or merges the same statements differently, to rebuild both indexes."""


@dataclass(slots=True)
class Values:
    shown: dict[str, list[str]]
    """The values in the graph, by property, as sorted canonical text."""
    outvoted: dict[str, list[str]]
    """The values that lost a conflict, the strongest first. A curator's pick ends the conflict."""
    terms: set[int]


@dataclass(slots=True)
class Node:
    """A record: one node of the fused graph."""

    id: str
    type: str
    values: Values
    merged: tuple[str, ...] = ()
    """The other ids that are merged into it."""
    entries: tuple[int, ...] = ()
    """The mapping entries that state it."""
    rival_types: tuple[str, ...] = ()
    corrections: dict[str, Correction] | None = None
    hidden: bool = False

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.merged)

    @property
    def name(self) -> str:
        return self.values.shown.get(NAME, [self.id])[0]

    def marked(self, corrections: Corrections) -> "Node":
        """Note whether it is hidden, and what corrected it."""
        self.hidden, self.corrections = self.id in corrections.hidden, corrections.by_record.get(self.id)
        return self


@dataclass(frozen=True)
class Merges:
    leads: dict[str, str]
    """From each merged id to its node's own id, the lead."""

    @cached_property
    def others(self) -> dict[str, tuple[str, ...]]:
        """From each lead to the ids that are merged into it, in order."""
        found = defaultdict(list)
        for id in sorted(self.leads):
            found[self.leads[id]].append(id)
        return {lead: tuple(ids) for lead, ids in found.items()}

    def lead(self, id: str) -> str:
        return self.leads.get(id, id)

    def group(self, id: str) -> tuple[str, ...]:
        lead = self.lead(id)
        return (lead, *self.others.get(lead, ()))

    def with_merged(self, ids: Iterable[str]) -> set[str]:
        """These ids, and all that are merged with them."""
        found = set(ids)
        leads = {self.leads[id] for id in found & self.leads.keys()} | found & self.others.keys()
        return found.union(*map(self.group, leads))


NO_MERGES = Merges({})


def values_by_owner(rows: Iterable[tuple[Any, str, list[str], list[str]]]) -> defaultdict[Any, Values]:
    """From rows of `votes.VALUES`, in the order of their properties."""
    found: defaultdict[Any, Values] = defaultdict(lambda: Values({}, {}, set()))
    for owner, property, shown, outvoted in rows:
        if shown:
            found[owner].shown[property] = shown
        if outvoted:
            found[owner].outvoted[property] = outvoted
    return found


class Fusion:
    """Fuses one state of the store. It caches the schema, priorities and overrides: make one per read."""

    def __init__(self, store: Store | None = None) -> None:
        # First, so that the fields and entries that are read next cover all that its rows name.
        self.store = store or Store.live()
        self.schema = Schema.read()
        priorities = dict(Source.objects.values_list("mapping", "priority"))
        self.fields = {
            id: (property, priorities.get(mapping, 0))
            for id, property, mapping in Field.objects.values_list("id", "property__name", "mapping")
        }
        """Each field's property and priority."""
        self.entries = {
            id: (type, priorities.get(mapping, 0))
            for id, type, mapping in NodeEntry.objects.values_list("id", "type__name", "mapping")
        }
        """Each node entry's type and priority. A record that a curator created has its type's id, negated."""
        self.entries |= {-type.pk: (name, 0) for name, type in self.schema.types.items()}

    @cached_property
    def votes(self) -> Votes:
        return Votes(self.store.db, self.fields, self.schema.properties)

    @cached_property
    def has_ontology(self) -> bool:
        return bool(terms_stamp())

    @cached_property
    def edge_entries(self) -> dict[int, EdgeEntry]:
        """The mappings' entries, and for the edges that curators add one for each relation."""
        entries = EdgeEntry.objects.select_related("relation", "start_type", "end_type").in_bulk()
        for relation in self.schema.relations.values():
            entries[-relation.pk] = EdgeEntry(
                -relation.pk,
                relation=relation,
                start_by=EdgeEntry.End.ID,
                start_type=relation.from_type,
                end_by=EdgeEntry.End.CONCEPT if relation.to_concept else EdgeEntry.End.ID,
                end_type=relation.to_type,
            )
        return entries

    @cached_property
    def overrides(self) -> NodeOverrides:
        return NodeOverrides(self.store)

    @cached_property
    def merge_overrides(self) -> dict[tuple[str, str, str], bool]:
        """By type, property and value: whether a curator confirmed or dismissed merging on it."""
        rows = MergeOverride.objects.values_list("type", "property", "value", "merges")
        return {row[:3]: row[3] for row in rows}

    @cached_property
    def edge_overrides(self) -> list[EdgeOverride]:
        return list(EdgeOverride.objects.all())

    def nodes(self, ids: Iterable[str], merges: Merges = NO_MERGES) -> list[Node]:
        """The nodes that these ids are part of, in the order of their own ids, the hidden ones too."""
        if not (stated := self.about(wanted := merges.with_merged(ids), merges, kept=True)):
            return []
        db = self.store.db
        corrections = Corrections(self.overrides, self.schema, merges, wanted)
        voted = corrections.values(self.votes.on(stated), f"(SELECT DISTINCT n, n AS id FROM {stated})")
        values = values_by_owner(db.all(f"FROM ({voted}) ORDER BY property"))
        terms = "list_distinct(flatten(list(list_transform(facts, lambda fact: fact.term))))"
        entries: dict[str, dict[int, int]] = defaultdict(dict)
        for id, entry, count, held in db.all(
            f"SELECT n, entry, count(*), {terms} FROM {stated} GROUP BY 1, 2"
        ):
            entries[id][entry] = count
            values[id].terms.update(held)
        for id, term in self.overrides.terms_taken_out(wanted):
            values[merges.lead(id)].terms.discard(term)
        nodes = []
        for id, counts in sorted(entries.items()):
            type, *rivals = self.types(counts)
            if rivals and (picked := self.overrides.type(merges.group(id))) in (type, *rivals):
                type, rivals = str(picked), []
            node = Node(id, type, values[id], merges.group(id)[1:], tuple(sorted(counts)), tuple(rivals))
            nodes.append(node.marked(corrections))
        return nodes

    def types_of(self, ids: Iterable[str], merges: Merges) -> dict[str, str]:
        """The type of each node that these ids are part of, by its own id."""
        return self.types_in(about, merges) if (about := self.about(merges.with_merged(ids), merges)) else {}

    def types_in(self, about: str, merges: Merges) -> dict[str, str]:
        """Likewise, from their statements."""
        db, names = self.store.db, {entry: type for entry, (type, _) in self.entries.items()}
        counted = db.keep(f"SELECT n, entry, count(*) AS times FROM {about} GROUP BY ALL ORDER BY n")
        types = {id: names[entry] for id, entry in db.all(f"SELECT n, entry FROM {counted}")}
        mixed: dict[str, dict[int, int]] = defaultdict(dict)
        for id, entry, count in db.all(f"FROM {counted} QUALIFY count(*) OVER (PARTITION BY n) > 1"):
            mixed[id][entry] = count
        db.drop(counted)
        return types | {id: self.type(counts, merges.group(id)) for id, counts in mixed.items()}

    def values(
        self, groups: Sequence[Iterable[Sequence[Fact]]], picks: Iterable[tuple[int, str, str]] = ()
    ) -> list[Values]:
        """Fuse each group of statements' facts. A pick names a group by its place, a property and a value."""
        db, rows = self.store.db, []
        terms: dict[int, set[int]] = defaultdict(set)
        for n, group in enumerate(groups):
            for number, facts in enumerate(group):
                terms[n].update(fact.value for fact in facts if isinstance(fact.value, int))
                if texts := [
                    {"field": field, "value": value, "term": None, "raw": None}
                    for field, value, _ in facts
                    if isinstance(value, str)
                ]:
                    rows.append((n, number, 0, texts))
        voted = []
        if rows:
            stated = db.table({"n": "BIGINT", "row_id": "BIGINT", "seq": "INT", "facts": FACTS}, rows)
            voted = db.all(f"{self.votes.on(stated, db.table(PICKS, picks))} ORDER BY property")
        found = values_by_owner(voted)
        return [Values(found[n].shown, found[n].outvoted, terms[n]) for n in range(len(groups))]

    def about(self, wanted: set[str], merges: Merges, *, kept: bool = False) -> str:
        """The statements about these ids, with the node's own id as `n`. Empty if there can be none.

        If `kept`, they are read once, and last as long as `Store.about` says.
        """
        if not (wanted and self.store.size("statements")):
            return ""
        found = self.store.about(wanted) if kept else self.store.look_up("statements", wanted)
        if not (merged := [(id, merges.leads[id]) for id in wanted & merges.leads.keys()]):
            return f"(SELECT node AS n, * FROM {found})"
        leads = self.store.db.table({"node": "TEXT", "lead": "TEXT"}, merged)
        return f"(SELECT coalesce(lead, node) AS n, * FROM {found} LEFT JOIN {leads} USING (node))"

    def type(self, entries: Mapping[int, int], ids: Iterable[str]) -> str:
        """The type of a node with these ids, from how often each entry states it."""
        types = self.types(entries)
        picked = self.overrides.type(ids) if len(types) > 1 else None
        return picked if picked is not None and picked in types else types[0]

    def types(self, entries: Mapping[int, int]) -> list[str]:
        """The most specific of the stated types. Unrelated ones are ranked as conflicting values are."""
        if len(entries) == 1:
            return [self.entries[next(iter(entries))][0]]
        votes: Counter[tuple[str, int]] = Counter()
        for entry, count in entries.items():
            votes[self.entries[entry]] += count
        general = {above for type, _ in votes for above in self.schema.lineage[type][1:]}
        ranked = sorted(votes, key=lambda vote: (-vote[1], -votes[vote], vote[0]))
        return list(dict.fromkeys(type for type, _ in ranked if type not in general))
