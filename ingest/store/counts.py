"""What some stored rows hold, in numbers that add up over parts. It needs no database."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from ingest.store.reading import Store

Shape = tuple[str, int, tuple[int, ...]]
"""`statements` or `edges`, a mapping entry, and the fields that have a value."""


@dataclass
class Counts:
    terms: Counter[int] = field(default_factory=Counter)
    """The rows that hold each term."""
    shapes: Counter[Shape] = field(default_factory=Counter)

    @classmethod
    def of(cls, store: Store) -> Self:
        terms = store.db.all(f"SELECT term, count(DISTINCT row_id) FROM {store.uses} GROUP BY 1")
        return cls(Counter(dict(terms)), shapes_in(store))

    def add(self, other: Self) -> None:
        self.terms.update(other.terms)
        self.shapes.update(other.shapes)

    def to_json(self) -> Any:
        return [list(self.terms.items()), list(self.shapes.items())]

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        terms, listed = stored
        shapes = {(table, entry, tuple(fields)): count for (table, entry, fields), count in listed}
        return cls(Counter(dict(terms)), Counter(shapes))


def shapes_in(store: Store) -> Counter[Shape]:
    shapes = Counter[Shape]()
    fields = "list_transform(facts, lambda fact: fact.field)"
    for table in filter(store.size, ("statements", "edges")):
        for entry, ids, count in store.db.all(
            f"SELECT entry, {fields}, count(*) FROM {store.relation(table)} GROUP BY ALL"
        ):
            shapes[table, entry, tuple(dict.fromkeys(ids))] += count
    return shapes
