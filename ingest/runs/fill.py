"""Fill counts: the nodes or edges that each mapping entry gives, and how many of them have each field.

They are incremental: a run adds its new rows to the previous run's counts and subtracts the withdrawn ones.
Entries are counted by name, and fields by `field_key`.
"""

from collections import Counter

from ingest.models import Run
from ingest.store.reading import Store


def field_key(id: int) -> str:
    """A field's key in the counts. Its name would change when its entry is renamed."""
    return f"#{id}"


def count_fill(run: Run, store: Store) -> Counter[str]:
    """Count what some rows of a run's source state."""
    mapping, fill = run.dataset.mapping, Counter[str]()
    for table, entries in (("statements", mapping.node_entries), ("edges", mapping.edge_entries)):
        if store.size(table):
            names = dict(entries.values_list("id", "name"))
            fields = "list_transform(facts, lambda fact: fact.field)"
            shapes = f"SELECT entry, {fields}, count(*) FROM {store.relation(table)} GROUP BY ALL"
            for entry, ids, count in store.db.all(shapes):
                fill.update(dict.fromkeys([names[entry], *map(field_key, ids)], count))
    return fill


def fill_of(run: Run) -> Counter[str]:
    """The counts as of a run. If it has none stored, they are computed and saved."""
    if run.fill is None and (store := Store.kept(run)):
        run.fill = dict(count_fill(run, store))
        Run.objects.filter(pk=run.pk).update(fill=run.fill)
    return Counter(run.fill)
