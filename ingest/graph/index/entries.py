"""Building and storing the search entry of each record, with its conflicts and duplicate group."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Count, Q

from ingest.graph.concepts import corrected_concepts
from ingest.graph.edge_ends import match_shapes, match_texts
from ingest.graph.index import tokens
from ingest.graph.whole import Graph, NodeSlice
from ingest.models import Conflict, DuplicateGroup, IndexState, SearchEntry
from kgportal.db import bulk
from mappings.models import NAME, NodeEntry, Term

MOST_WORDS = 4000
"""The words indexed for one node. It keeps the tsvector under PostgreSQL's limit of a megabyte."""

LONGEST_ORDER = 200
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
    return " ".join(tokens.words(name))[:LONGEST_ORDER]


class EntryBuilder:
    """Builds the entries and conflicts of the records that `Graph.around` gives."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.fusion, self.shapes = graph, graph.fusion, match_shapes()
        self.sources = dict(NodeEntry.objects.values_list("id", "mapping__dataset"))
        self._origin_marks = cache(self._type_and_source_marks)
        self.conflicts: list[tuple[str, str, bool]] = []
        self.rows = [self._row(*each) for some in graph.node_slices() for each in self._gathered(some)]

    def _gathered(self, some: NodeSlice) -> Iterator[tuple[Any, ...]]:
        """The arguments of `_row` for each record. DuckDB joins its values into one text."""
        db = self.graph.db
        held = db.keep(f"SELECT DISTINCT n, term FROM {some.terms}")
        ids = db.column(f"SELECT DISTINCT term FROM {held}")
        texts = Term.objects.filter(id__in=bulk.each_of(ids)).values_list("id", "text") if ids else ()
        terms = db.table({"term": "BIGINT", "text": "TEXT"}, texts)
        matched = db.among("property", {name for shape in self.shapes for name in shape})
        yield from db.all(
            f"""SELECT id, type, entries, len(rival_types) > 0, name, concat_ws(' ', of_terms, of_values),
                marks, disputed, matched
            FROM {some.nodes} LEFT JOIN (
                SELECT n, any_value(shown[1]) FILTER (property = '{NAME}') AS name,
                    string_agg(array_to_string(shown || outvoted, ' '), ' ' ORDER BY property) AS of_values,
                    list((property, len(shown) = 0)) FILTER (len(outvoted) > 0) AS disputed,
                    list((property, shown)) FILTER ({matched}) AS matched
                FROM {some.values} GROUP BY n
            ) USING (n) LEFT JOIN (
                SELECT n, string_agg(text, ' ') AS of_terms, string_agg('{tokens.TERM}' || term, ' ') AS marks
                FROM {held} LEFT JOIN {terms} USING (term) GROUP BY n
            ) USING (n) ORDER BY n"""
        )

    def _row(
        self,
        id: str,
        type: str,
        entries: list[int],
        rival_types: bool,
        name: str | None,
        text: str,
        term_marks: str | None,
        disputed: list[tuple[str, bool]] | None,
        matched: list[tuple[str, list[str]]] | None,
    ) -> EntryRow:
        ids, hidden = self.graph.merges.group(id), id in self.graph.corrections.hidden
        marks = [self._origin_marks(type, *entries), term_marks]
        if hidden:
            marks.append(tokens.HIDDEN)
        elif rival_types or disputed:
            self.conflicts += [(id, *each) for each in [("", True)] * rival_types + (disputed or [])]
        if matched and not hidden:
            marks += map(tokens.match, match_texts(dict(matched), self.shapes))
        if corrections := self.graph.corrections.by_record.get(id):
            added, removed = corrected_concepts(self.fusion, corrections)
            uris = {uri for _, uri in added}
            marks += [*map(tokens.added, uris), *map(tokens.removed, removed - uris)]
        words = tokens.words(f"{name or ''} {' '.join(ids)} {text}")
        if len(words) > MOST_WORDS:
            words = list(dict.fromkeys(words))[:MOST_WORDS]
        of_name = tokens.words(name or id)
        return EntryRow(
            id,
            (name or id)[:500],
            " ".join(of_name)[:LONGEST_ORDER],
            type,
            hidden,
            self._likeness(type, name, of_name) if name and of_name and not hidden else None,
            self.fusion.overrides.distinct.issuperset(ids),
            " ".join(filter(None, marks)),
            " ".join(words),
        )

    def _type_and_source_marks(self, type: str, *entries: int) -> str:
        schema = self.fusion.schema
        marks = {f"{tokens.TYPE}{schema.types[above].pk}" for above in schema.lineage[type]}
        marks |= {f"{tokens.SOURCE}{self.sources[entry]}" for entry in entries if entry > 0}
        return " ".join(sorted(marks))

    def _likeness(self, type: str, name: str, words: list[str]) -> int:
        """A hash that nodes share if their types are related and their names have the same words.

        C, C++ and C# count as different words.
        """
        family = self.fusion.schema.lineage[type][-1]
        words = sorted({*words, *(_SIGNS.findall(name) if "+" in name or "#" in name else ())})
        return int.from_bytes(tokens.digest(" ".join([family, *words])), signed=True)

    def replace(self, state: IndexState) -> None:
        """Replace the entries of the graph's ids with the built ones, and adjust the counts in `state`."""
        counts, likenesses = Counter(state.counts), {row.likeness for row in self.rows}
        ids = bulk.each_of(self.graph.ids or ())
        old = SearchEntry.objects.filter(node__in=ids)
        if found := list(old.values_list("type", "hidden", "marks", "likeness")):
            counts.subtract(_counted(row[:3] for row in found))
            likenesses.update(row[3] for row in found)
            old.delete()
            Conflict.objects.filter(node__in=ids, relation="").delete()
        counts.update(_counted((row.type, row.hidden, row.marks) for row in self.rows))
        state.counts = dict(+counts)
        bulk.insert(SearchEntry, EntryRow._fields, self.rows)
        bulk.insert(Conflict, ("node", "property", "urgent"), self.conflicts)
        if keys := sorted(each for each in likenesses if each is not None):
            DuplicateGroup.objects.filter(likeness__in=bulk.each_of(keys)).delete()
            groups = SearchEntry.objects.filter(likeness__in=bulk.each_of(keys)).values("likeness")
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
