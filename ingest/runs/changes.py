"""What a run added, changed and withdrew, row by row.

A run only adds and withdraws. An added row counts as a change of a withdrawn one if both begin with the
same node, which is the one that the mapping's first entry makes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from ingest.graph.links import record_url
from ingest.graph.places import places_in
from ingest.models import Edge, Revision, Run, SourceRow, Statement
from ingest.models.graph import Fact, parse_facts
from kgportal.db import bulk
from mappings.models import NAME, Field, Term

KINDS = ("added", "changed", "withdrawn")


class ValueDiff(NamedTuple):
    """The values of one field, node entry or edge entry in a row."""

    label: str
    before: list[str]
    after: list[str]


@dataclass
class _Content:
    place: str
    node: str = ""
    name: str = ""
    values: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


@dataclass(frozen=True)
class RowChange:
    node: str
    name: str
    place: str
    lines: list[ValueDiff]

    @property
    def url(self) -> str:
        return record_url(self.node)


def pair(run: Run) -> None:
    """Find out, once, which rows of a succeeded or held run replace others."""
    if run.records_changed is not None or run.status not in (Run.Status.SUCCEEDED, Run.Status.HELD):
        return
    rows = []
    if run.records_added and run.records_withdrawn:
        gone = defaultdict(list)
        for row_id, node in _first_nodes(SourceRow.objects.filter(withdrawn=run)):
            gone[node].append(row_id)
        for row_ids in gone.values():
            row_ids.reverse()
        added = _first_nodes(SourceRow.objects.filter(run=run))
        rows = [(run.pk, gone[node].pop(), row_id) for row_id, node in added if gone.get(node)]
    with transaction.atomic():
        if Run.objects.filter(pk=run.pk, records_changed=None).update(records_changed=len(rows)):
            bulk.insert(Revision, ("run", "before", "after"), rows)
    run.records_changed = len(rows)


def are_kept(run: Run) -> bool:
    """The next run of a source clears away the rows of one that is not part of the graph."""
    if run.standing or run.status == Run.Status.HELD:
        return True
    later = run.dataset.runs.filter(started__gt=run.rolled_back) if run.rolled_back else None
    return later is not None and not later.exists()


def changes(run: Run, kind: str, start: int, stop: int) -> list[RowChange]:
    """A slice of the rows of one of `KINDS`, in the order of the source."""
    pairs: list[tuple[int, int]]
    if kind == "changed":
        pairs = list(run.revisions.order_by("after").values_list("before", "after")[start:stop])
    elif kind == "added":
        pairs = [(0, id) for id in _unpaired(run, "run", "after")[start:stop]]
    else:
        pairs = [(id, 0) for id in _unpaired(run, "withdrawn", "before")[start:stop]]
    places = places_in(run, (after for _, after in pairs if after))
    if run.previous:
        places |= places_in(run.previous, (before for before, _ in pairs if before))
    contents = _contents(places)
    nothing = _Content("")
    return [_change(contents.get(before, nothing), contents.get(after, nothing)) for before, after in pairs]


def _first_nodes(source_rows: QuerySet[SourceRow]) -> Iterator[tuple[int, str]]:
    stated = Statement.objects.filter(source_row__in=source_rows).order_by("source_row_id", "id")
    last = None
    for row_id, node in stated.values_list("source_row", "node").iterator(20_000):
        if row_id != last:
            yield row_id, node
        last = row_id


def _unpaired(run: Run, role: str, side: str) -> Sequence[int]:
    source_rows = SourceRow.objects.filter(**{role: run})
    if run.records_changed:
        source_rows = source_rows.exclude(Exists(run.revisions.filter(**{side: OuterRef("pk")})))
    return source_rows.order_by("id").values_list("id", flat=True)  # type: ignore[return-value]


def _change(before: _Content, after: _Content) -> RowChange:
    lines = []
    for label in before.values | after.values:
        old, new = (dict.fromkeys(side.values.get(label, ())) for side in (before, after))
        if old != new:
            lines.append(ValueDiff(label, [v for v in old if v not in new], [v for v in new if v not in old]))
    shown = after if after.place else before
    return RowChange(shown.node, shown.name or shown.node, shown.place, lines)


def _contents(places: dict[int, tuple[str, int]]) -> dict[int, _Content]:
    ids = list(places)
    contents = {id: _Content(f"{file}, row {row}") for id, (file, row) in places.items()}
    facts: list[tuple[_Content, Fact, bool]] = []
    stated = Statement.objects.filter(source_row__in=ids).order_by("id")
    for row_id, entry, node, text in stated.values_list("source_row", "entry__name", "node", "facts"):
        content = contents[row_id]
        facts += ((content, fact, not content.node) for fact in parse_facts(text))
        content.node = content.node or node
        content.values[f"{entry}.id"].append(node)
    edges = Edge.objects.of_rows(ids).values_list("source_row", "entry__name", "start", "end", "facts")
    for row_id, entry, start, end, text in edges:
        content = contents[row_id]
        content.values[entry].append(end if start == content.node else f"{start} → {end}")
        facts += ((content, fact, False) for fact in parse_facts(text))

    fields = Field.objects.select_related("property").in_bulk({fact.field for _, fact, _ in facts})
    terms = Term.objects.only("text").in_bulk({f.value for _, f, _ in facts if isinstance(f.value, int)})
    for content, fact, of_first_node in facts:
        value = str(terms.get(fact.value, fact.value))
        content.values[fields[fact.field].name].append(value)
        if of_first_node and fields[fact.field].property.name == NAME:
            content.name = content.name or value
    return contents
