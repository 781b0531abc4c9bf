"""Rows of one source that describe the same node or edge, but disagree."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Case, F, Max, Min, Q, QuerySet, When

from ingest.graph.places import file_ranks, locator_of
from ingest.models import Edge, Note, NoteData, Run, Statement
from mappings.decisions.wording import listing
from mappings.models import Field

FEW_IDS = 5000
"""Up to here, looking ids up is quicker than reading all that the source states."""
_STATED = ("source_row", "source_row__file", "source_row__row", "facts")


def single_edge_fields() -> QuerySet[Field]:
    """The single-valued fields of edges, on which rows can disagree. Their names begin with `edge `."""
    return Field.objects.filter(name__startswith="edge ", property__many=False)


class DisagreementFinder:
    """Finds the single-valued properties on which a staged run's rows disagree, and the first such row."""

    def __init__(self, run: Run) -> None:
        self.run = run
        single = Field.objects.filter(mapping=run.source.mapping_id, property__many=False)
        self._fields = {row[0]: row[1:] for row in single.values_list("id", "name", "property__name")}
        self._locator, self._rank = locator_of(run), file_ranks(run)

    def of_nodes(self) -> Iterator[NoteData]:
        statements = Statement.objects.after(self.run)
        if not self._fields or not (ids := {id for (id,) in unequal(statements, "node").iterator(10_000)}):
            return
        if len(ids) <= FEW_IDS:
            statements = statements.about(ids)
        rows = statements.order_by("node").values_list("node", *_STATED)
        for id, group in groupby(rows.iterator(10_000), itemgetter(0)):
            if id in ids:
                yield from self._among(id, f"has the id {id}", (row[1:] for row in group))

    def of_edges(self) -> Iterator[NoteData]:
        if not single_edge_fields().filter(mapping=self.run.source.mapping_id).exists():
            return
        swapped = Q(entry__relation__undirected=True, end__lt=F("start"))
        edges = (
            Edge.objects.after(self.run)
            .exclude(facts="[]")
            .annotate(
                one=Case(When(swapped, then="end"), default="start"),
                other=Case(When(swapped, then="start"), default="end"),
            )
        )
        identity = ("one", "other", "entry__relation__name", "key")
        if not (disputed := set(unequal(edges, *identity).iterator(10_000))):
            return
        rows = edges.order_by(*identity).values_list(*identity, *_STATED)
        for edge, group in groupby(rows.iterator(10_000), itemgetter(0, 1, 2, 3)):
            if edge in disputed:
                start, end, relation, _ = edge
                claim = f"states the edge {relation} from {start} to {end}"
                yield from self._among(f"{start} → {end}", claim, (row[4:] for row in group))

    def _among(self, id: str, claim: str, rows: Iterable[tuple[Any, ...]]) -> Iterator[NoteData]:
        located = [(*self._locator.locate(row_id, file, row), facts) for row_id, file, row, facts in rows]
        places: dict[str, dict[str, tuple[str, int, str]]] = defaultdict(dict)
        for file, row, facts in sorted(located, key=lambda each: (self._rank[each[0]], *each)):
            for field, value, *_ in json.loads(facts):
                if field in self._fields:
                    name, property = self._fields[field]
                    places[property].setdefault(value, (file, row, name))
        for property, values in places.items():
            (first_file, first_row, _), *others = values.values()
            if other := next((each for each in others if each[:2] != (first_file, first_row)), None):
                first = f"row {first_row}" if first_file == other[0] else f"{first_file}, row {first_row}"
                reason = f"It {claim} like {first}, but they disagree on {property}: {listing(list(values))}."
                yield NoteData(Note.Kind.WARNING, *other, id, reason)


def unequal(rows: QuerySet[Any], *identity: str) -> QuerySet[Any, tuple[str, ...]]:
    """The identities whose rows do not all have the same facts."""
    grouped = rows.values(*identity).annotate(low=Min("facts"), high=Max("facts"))
    return grouped.exclude(low=F("high")).values_list(*identity)
