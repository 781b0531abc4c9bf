"""What a run added, changed and withdrew, row by row.

A run only adds and withdraws. An added row counts as a change of a withdrawn one if both begin with the
same node, which is the one that the mapping's first entry makes.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction

from ingest.graph.links import record_url
from ingest.graph.places import places_in
from ingest.models import Revision, Run
from ingest.store.parts import Fact
from ingest.store.reading import Store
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
    if run.records_added and run.records_withdrawn and (states := _states(run)):
        before, after = states
        gone = defaultdict(list)
        for row_id, node in reversed(_first_nodes(before.without(after))):
            gone[node].append(row_id)
        added = _first_nodes(after.without(before))
        rows = [(run.pk, gone[node].pop(), row_id) for row_id, node in added if gone.get(node)]
    with transaction.atomic():
        if Run.objects.filter(pk=run.pk, records_changed=None).update(records_changed=len(rows)):
            bulk.insert(Revision, ("run", "before", "after"), rows)
    run.records_changed = len(rows)


def are_kept(run: Run) -> bool:
    """The next run of a source clears away what one that is not part of the graph has left."""
    last_undone = run.rolled_back and not run.dataset.runs.filter(started__gt=run.rolled_back).exists()
    if not (run.standing or run.status == Run.Status.HELD or last_undone):
        return False
    return _states(run) is not None


def changes(run: Run, kind: str, start: int, stop: int) -> list[RowChange]:
    """A slice of the rows of one of `KINDS`, in the order of the source."""
    old, new = Store.after(run.previous), Store.after(run)
    pairs: list[tuple[int, int]]
    if kind == "changed":
        pairs = list(run.revisions.order_by("after").values_list("before", "after")[start:stop])
    elif kind == "added":
        pairs = [(0, id) for id in _unpaired(run, new.without(old), "after", start, stop)]
    else:
        pairs = [(id, 0) for id in _unpaired(run, old.without(new), "before", start, stop)]
    contents = _contents(run, {after for _, after in pairs if after})
    if run.previous:
        contents |= _contents(run.previous, {before for before, _ in pairs if before})
    nothing = _Content("")
    return [_change(contents.get(before, nothing), contents.get(after, nothing)) for before, after in pairs]


def _states(run: Run) -> tuple[Store, Store] | None:
    before, after = Store.kept(run.previous), Store.kept(run)
    return (before, after) if before and after else None


def _first_nodes(store: Store) -> list[tuple[int, str]]:
    return store.db.all(f"SELECT row_id, arg_min(node, seq) FROM {store.statements} GROUP BY 1 ORDER BY 1")


def _unpaired(run: Run, store: Store, side: str, start: int, stop: int) -> list[int]:
    paired = store.db.among("row_id", list(run.revisions.values_list(side, flat=True)))
    page = f"LIMIT {stop - start} OFFSET {start}"
    return store.db.column(f"SELECT row_id FROM {store.rows} WHERE NOT {paired} ORDER BY 1 {page}")


def _change(before: _Content, after: _Content) -> RowChange:
    lines = []
    for label in before.values | after.values:
        old, new = (dict.fromkeys(side.values.get(label, ())) for side in (before, after))
        if old != new:
            lines.append(ValueDiff(label, [v for v in old if v not in new], [v for v in new if v not in old]))
    shown = after if after.place else before
    return RowChange(shown.node, shown.name or shown.node, shown.place, lines)


def _contents(run: Run, ids: set[int]) -> dict[int, _Content]:
    contents = {id: _Content(f"{file}, row {row}") for id, (file, row) in places_in(run, ids).items()}
    store, mapping = Store.after(run).only(ids), run.dataset.mapping
    facts: list[tuple[_Content, Fact, bool]] = []
    names = dict(mapping.node_entries.values_list("id", "name"))
    for row_id, entry, node, stated in store.stated():
        content = contents[row_id]
        facts += ((content, fact, not content.node) for fact in stated)
        content.node = content.node or node
        content.values[f"{names[entry]}.id"].append(node)
    names = dict(mapping.edge_entries.values_list("id", "name"))
    for row_id, _, entry, start, end, _, stated in store.stated_edges():
        content = contents[row_id]
        content.values[names[entry]].append(end if start == content.node else f"{start} → {end}")
        facts += ((content, fact, False) for fact in stated)

    fields = Field.objects.select_related("property").in_bulk({fact.field for _, fact, _ in facts})
    terms = Term.objects.only("text").in_bulk({f.value for _, f, _ in facts if isinstance(f.value, int)})
    for content, fact, of_first_node in facts:
        value = str(terms.get(fact.value, fact.value))
        content.values[fields[fact.field].name].append(value)
        if of_first_node and fields[fact.field].property.name == NAME:
            content.name = content.name or value
    return contents
