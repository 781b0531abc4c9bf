"""Fill counts: the nodes or edges that each mapping entry gives, and how many of them have each field.

They are incremental: a run adds its new rows to the previous run's counts and subtracts the withdrawn ones.
Entries are counted by name, and fields by `field_key`.
"""

from collections import Counter
from typing import TYPE_CHECKING

from ingest.models import Run
from ingest.store.reading import Store

if TYPE_CHECKING:
    from ingest.store.counts import Counts


def field_key(id: int) -> str:
    """A field's key in the counts. Its name would change when its entry is renamed."""
    return f"#{id}"


def count_fill(run: Run, counts: "Counts") -> Counter[str]:
    """Count what some rows of a run's source state."""
    mapping, fill = run.dataset.mapping, Counter[str]()
    names = {
        "statements": dict(mapping.node_entries.values_list("id", "name")),
        "edges": dict(mapping.edge_entries.values_list("id", "name")),
    }
    for (kind, id), count in counts.fill.items():
        fill[names[kind][id] if kind in names else field_key(id)] += count
    return fill


def fill_of(run: Run) -> Counter[str]:
    """The counts as of a run. If it has none stored, they are computed and saved."""
    if run.fill is None and (store := Store.kept(run)):
        from ingest.store.counts import Counts

        run.fill = dict(count_fill(run, Counts.of(store)))
        Run.objects.filter(pk=run.pk).update(fill=run.fill)
    return Counter(run.fill)
