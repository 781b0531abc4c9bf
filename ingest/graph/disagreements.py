"""Rows of one source that share an id but disagree."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import F, Max, Min

from ingest.models import Run, Statement
from mappings.decisions.wording import listing
from mappings.models import Field


class Disagreement(NamedTuple):
    file: str
    row: int
    field: str
    id: str
    reason: str


def disagreements(run: Run) -> Iterator[Disagreement]:
    """One for each node and single property of a staged run's source, at the first row that differs."""
    single = Field.objects.filter(mapping=run.source.mapping_id, property__many=False)
    fields = {
        id: (name, property) for id, name, property in single.values_list("id", "name", "property__name")
    }
    statements = Statement.objects.after(run)
    unequal = statements.values("node").annotate(low=Min("facts"), high=Max("facts")).exclude(low=F("high"))
    if not fields or not (ids := {row["node"] for row in unequal.values("node").iterator(10_000)}):
        return
    if len(ids) <= 5000:
        statements = statements.about(ids)
    rows = statements.order_by("node").values_list("node", "record__file", "record__row", "facts")
    for id, group in groupby(rows.iterator(10_000), itemgetter(0)):
        if id in ids:
            yield from _among(id, sorted(group), fields)


def _among(
    id: str, rows: Iterable[tuple[str, str, int, str]], fields: dict[int, tuple[str, str]]
) -> Iterator[Disagreement]:
    places: dict[str, dict[str, tuple[str, int, str]]] = defaultdict(dict)
    for _, file, row, facts in rows:
        for field, value, *_ in json.loads(facts):
            if field in fields:
                name, property = fields[field]
                places[property].setdefault(value, (file, row, name))
    for property, values in places.items():
        (first_file, first_row, _), *others = values.values()
        if other := next((each for each in others if each[:2] != (first_file, first_row)), None):
            first = f"row {first_row}" if first_file == other[0] else f"{first_file}, row {first_row}"
            reason = (
                f"It has the id {id} like {first}, but they disagree on {property}: {listing(list(values))}."
            )
            yield Disagreement(*other, id, reason)
