"""Records side by side: what they differ on, with the words marked that not all of them have."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.text import Truncator

from ingest.graph.links import record_url
from ingest.graph.part import Part
from ingest.graph.stored import StoredGraph
from kgportal.db.bulk import each_of
from kgportal.wording import from_difference
from linkage.profiles import relation_label, subtype_label
from mappings.models import NAME, NodeEntry
from vocabularies.models import Concept

MOST_EDGES = 5000
"""In each direction, for all the records of a page."""
LONGEST_CELL = 240


class Column(NamedTuple):
    id: str
    sources: str
    values: Mapping[str, Sequence[str]]
    url: str = ""


class Columns:
    """All that some records have, read at once."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.part = Part(ids)
        self._sources = dict(NodeEntry.objects.values_list("id", "mapping__dataset__name"))

    def of(self, id: str, *, neighbours: bool = True) -> Column | None:
        if not (node := self.part.node(id)):
            return None
        values = defaultdict(list, node.values.shown)
        for property, uri in self.part.concepts_of(node):
            values[property].append(self._labels.get(uri, uri))
        if neighbours:
            values[subtype_label(self.part.fusion.schema)] = [node.type]
            values.update(self._neighbours.get(node.id, {}))
        sources = sorted({self._sources[entry] for entry in node.entries if entry in self._sources})
        return Column(node.id, ", ".join(sources), values, record_url(node.id))

    @cached_property
    def _labels(self) -> dict[str, str]:
        uris = {uri for node in self.part.by_id.values() for _, uri in self.part.concepts_of(node)}
        return dict(Concept.objects.filter(uri__in=each_of(uris)).values_list("uri", "label"))

    @cached_property
    def _neighbours(self) -> dict[str, dict[str, list[str]]]:
        """Their names. If they are too many to read, a part of them would show false differences."""
        stated, complete = self.part.stated_edges(MOST_EDGES)
        if not (stated and complete):
            return {}
        edges = {(*each.ends, each.entry.relation.name) for each in stated if each.ends}
        graph, found = StoredGraph(), defaultdict[str, Any](lambda: defaultdict(list))
        ends = {id for edge in edges for id in edge[:2]}
        names = dict(Concept.objects.filter(uri__in=each_of(ends)).values_list("uri", "label"))
        names.update(graph.db.all(f"SELECT id, name FROM {graph.records_with(ends)}"))
        for start, end, relation in edges:
            for own, other, incoming in ((start, end, False), (end, start, True)):
                found[own][relation_label(self.part.fusion.schema, relation, incoming)].append(
                    names.get(other, other)
                )
        return found


def side_by_side(columns: Sequence[Column]) -> dict[str, Any]:
    """The context of `linkage/differences.html`."""
    rows, agreed = [], []
    for name in sorted(
        {name for each in columns for name in each.values}, key=lambda name: (name != NAME, name)
    ):
        texts = ["; ".join(sorted(each.values.get(name, ()))) for each in columns]
        if len(set(texts)) > 1:
            rows.append((name, _marked(texts)))
        elif name != NAME:
            agreed.append(name)
    return {"columns": columns, "rows": rows, "agreed": agreed}


def _marked(texts: list[str]) -> list[list[tuple[str, bool]]]:
    """Each text in pieces, with whether another text lacks that word."""
    common = set.intersection(*(set(re.findall(r"\w+", text.casefold())) for text in texts if text))
    return [
        [
            (piece, place % 2 == 1 and piece.casefold() not in common)
            for place, piece in enumerate(re.split(r"(\w+)", Truncator(text).chars(LONGEST_CELL)))
            if piece
        ]
        for text in from_difference(texts, LONGEST_CELL)
    ]
