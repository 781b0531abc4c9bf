"""Fill counts: the nodes or edges that each mapping entry gives, and how many of them have each field.

They are incremental: a run adds its new rows to the previous run's counts and subtracts the withdrawn ones.
Entries are counted by name, and fields by `field_key`.
"""

import json
from collections import Counter
from collections.abc import Iterable

from django.db.models import QuerySet

from ingest.models import Edge, Run, Statement


def field_key(id: int) -> str:
    """A field's key in the counts. Its name would change when its entry is renamed."""
    return f"#{id}"


class FillCounter:
    """Counts what stored rows state."""

    def __init__(self, run: Run) -> None:
        self._mapping = run.source.mapping
        self._nodes: Counter[int] = Counter()
        self._edges: Counter[int] = Counter()
        self._fields: Counter[int] = Counter()

    def add_node(self, entry: int, fields: Iterable[int]) -> None:
        self._nodes[entry] += 1
        self._fields.update(set(fields))

    def add_edges(self, edges: QuerySet[Edge]) -> None:
        for entry, facts in edges.values_list("entry", "facts").iterator(10_000):
            self._edges[entry] += 1
            if facts != "[]":
                self._fields.update({fact[0] for fact in json.loads(facts)})

    def counts(self) -> Counter[str]:
        mapping = self._mapping
        counts = Counter({field_key(id): count for id, count in self._fields.items()})
        for names, by_id in (
            (mapping.node_entries.values_list("id", "name"), self._nodes),
            (mapping.edge_entries.values_list("id", "name"), self._edges),
        ):
            for id, name in names:
                counts[name] += by_id[id]
        return +counts


def fill_of(run: Run) -> Counter[str]:
    """The counts as of a run. If it has none stored, they are computed and saved."""
    if run.fill is None:
        counter = FillCounter(run)
        for entry, facts in Statement.objects.after(run).values_list("entry", "facts").iterator(10_000):
            counter.add_node(entry, (fact[0] for fact in json.loads(facts)))
        counter.add_edges(Edge.objects.after(run))
        run.fill = dict(counter.counts())
        Run.objects.filter(pk=run.pk).update(fill=run.fill)
    return Counter(run.fill)
