"""Building and storing the search entry of each record, with its conflicts and duplicate group."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from django.db.models import Count, Q

from ingest.graph.concepts import corrected_concepts
from ingest.graph.edge_ends import match_shapes, match_texts
from ingest.graph.fusion import Fusion, Node
from ingest.graph.index import tokens
from ingest.models import Conflict, DuplicateGroup, IndexState, SearchEntry
from kgportal.db import bulk
from mappings.models import NAME, NodeEntry, Term

MOST_WORDS = 4000
"""The words indexed for one node. It keeps the tsvector under PostgreSQL's limit of a megabyte."""

_SIGNS = re.compile(r"(?<=\w)[+#]+")


class EntryRow(NamedTuple):
    node: str
    name: str
    order: str
    type: str
    hidden: bool
    likeness: int | None
    distinct: bool
    marks: str
    words: str


def order_of(name: str) -> str:
    return " ".join(tokens.words(name))[:200]


class EntryBuilder:
    def __init__(self, fusion: Fusion, nodes: Collection[Node]) -> None:
        self.fusion, self.shapes = fusion, match_shapes()
        self.sources = dict(NodeEntry.objects.values_list("id", "mapping__dataset"))
        terms = {term for node in nodes for term in node.values.terms}
        self.terms = {
            id: text
            for some in bulk.batched(terms)
            for id, text in Term.objects.filter(id__in=some).values_list("id", "text")
        }
        self._origin_marks = cache(self._type_and_source_marks)
        self.rows = [self._row(node) for node in nodes]
        self.conflicts = [each for node in nodes if not node.hidden for each in self._conflicts(node)]

    def _row(self, node: Node) -> EntryRow:
        values, name = node.values, node.name
        texts = [name, *node.ids, *(self.terms.get(term, "") for term in values.terms)]
        texts += [text for each in (values.shown, values.outvoted) for some in each.values() for text in some]
        marks = [
            self._origin_marks(node.type, node.entries),
            *(f"{tokens.TERM}{term}" for term in values.terms),
        ]
        if node.hidden:
            marks.append(tokens.HIDDEN)
        elif self.shapes:
            marks += map(tokens.match, match_texts(node, self.shapes))
        if node.corrections:
            added, removed = corrected_concepts(self.fusion, node.corrections)
            uris = {uri for _, uri in added}
            marks += [*map(tokens.added, uris), *map(tokens.removed, removed - uris)]
        words = list(dict.fromkeys(tokens.words(" ".join(texts))))[:MOST_WORDS]
        order = order_of(name)
        distinct = self.fusion.overrides.distinct.issuperset(node.ids)
        likeness = self._likeness(node) if order and NAME in values.shown and not node.hidden else None
        return EntryRow(
            node.id,
            name[:500],
            order,
            node.type,
            node.hidden,
            likeness,
            distinct,
            " ".join(marks),
            " ".join(words),
        )

    def _type_and_source_marks(self, type: str, entries: tuple[int, ...]) -> str:
        schema = self.fusion.schema
        marks = {f"{tokens.TYPE}{schema.types[above].pk}" for above in schema.lineage[type]}
        marks |= {f"{tokens.SOURCE}{self.sources[entry]}" for entry in entries}
        return " ".join(sorted(marks))

    def _likeness(self, node: Node) -> int:
        """A hash that nodes share if their types are related and their names have the same words.

        C, C++ and C# count as different words.
        """
        family = self.fusion.schema.lineage[node.type][-1]
        words = sorted({*tokens.words(node.name), *_SIGNS.findall(node.name)})
        return int.from_bytes(tokens.digest(" ".join([family, *words])), signed=True)

    def _conflicts(self, node: Node) -> list[tuple[str, str, bool]]:
        found = [(node.id, name, name not in node.values.shown) for name in node.values.outvoted]
        return [(node.id, "", True), *found] if node.rival_types else found

    def replace(self, ids: Iterable[str], state: IndexState) -> None:
        """Replace the entries of these ids with the built ones, and adjust the counts in `state`."""
        counts, likenesses = Counter(state.counts), {row.likeness for row in self.rows}
        for some in bulk.batched(ids):
            old = SearchEntry.objects.filter(node__in=some)
            if found := list(old.values_list("type", "hidden", "marks", "likeness")):
                counts.subtract(_counted(row[:3] for row in found))
                likenesses.update(row[3] for row in found)
                old.delete()
                Conflict.objects.filter(node__in=some, relation="").delete()
        counts.update(_counted((row.type, row.hidden, row.marks) for row in self.rows))
        state.counts = dict(+counts)
        bulk.insert(SearchEntry, EntryRow._fields, self.rows)
        bulk.insert(Conflict, ("node", "property", "urgent"), self.conflicts)
        for keys in bulk.batched(each for each in likenesses if each is not None):
            DuplicateGroup.objects.filter(likeness__in=keys).delete()
            groups = SearchEntry.objects.filter(likeness__in=keys).values("likeness")
            sized = groups.annotate(size=Count("*"), open=Count("likeness", filter=Q(distinct=False)))
            undecided = sized.filter(size__gt=1, open__gt=0).values_list("likeness", "size")
            bulk.insert(DuplicateGroup, ("likeness", "size"), list(undecided))


def _counted(rows: Iterable[tuple[str, bool, str]]) -> Counter[str]:
    """Count entries by type mark and source mark, and by exact type under the key `=TYPE`."""
    counts: Counter[str] = Counter()
    origins = Counter((type, hidden, marks.partition(f" {tokens.TERM}")[0]) for type, hidden, marks in rows)
    for (type, hidden, marks), count in origins.items():
        own = [mark for mark in marks.split() if mark.startswith((tokens.TYPE, tokens.SOURCE))]
        counts.update(dict.fromkeys([tokens.HIDDEN] if hidden else [f"={type}", *own], count))
    return counts
