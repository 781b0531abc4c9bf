"""The pieces in which the whole graph is read, so that no join or sort outgrows the memory."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ingest.store.reading import Store
from kgportal.columnar.engine import literal
from mappings.models import Field, NodeEntry

SLICE = 250_000
"""About so many statements, or edges, are fused at once."""
SLICE_BYTES = 16 << 20
"""Fewer are, where long texts make them take more than this in their files."""
WIDE = 12
"""Slices in one of the `wide_ranges`."""


class NodeSlice(NamedTuple):
    """Some consecutive records, as relations that last until the next slice. `n` numbers them by id."""

    nodes: str
    """`n`, `id`, `type`, `rival_types` and `entries`."""
    values: str
    """`votes.VALUES`: a row for each property of each."""
    terms: str
    """`n` and `term`, perhaps repeated."""


class EdgeSlice(NamedTuple):
    edges: str
    """`n`, `start_id`, `end_id`, `relation`, `key`, `start_type` and `end_type`.

    An edge that ends at a concept has its URI as `end_id`, and no `end_type` unless a record has that id.
    """
    values: str
    may_have_values: bool = True


def per_slice(store: Store, table: str) -> int:
    stored = sum(part.files[table].size for part in store.parts if table in part.files)
    return min(SLICE, SLICE_BYTES * store.size(table) // (stored or 1)) or 1


def bounds_of(store: Store) -> list[str]:
    """The ids at which slices begin, but for the first."""
    statements = store.statements  # However few they are, so that a reader learns of a damaged part.
    if store.size("statements") <= (most := per_slice(store, "statements")) // 2:
        return []
    step, weights = most // 100 or 1, _weights()
    sample = store.db.all(
        f"SELECT node, entry FROM {statements} WHERE hash(row_id, seq) % {step} = 0 ORDER BY ALL"
    )
    bounds, held = [], 0.0
    for node, entry in sample:
        if held >= most:
            bounds.append(node)
            held = 0
        held += step * weights.get(entry, 1)
    return list(dict.fromkeys(bounds))


def wide_ranges(store: Store) -> Iterable[tuple[str, str]]:
    """From one bound up to the next, for work that needs little more of a statement than its id."""
    is_large = store.size("statements") > 2 * WIDE * SLICE
    return pairwise(["", *(bounds_of(store)[WIDE::WIDE] if is_large else ()), ""])


def between(low: str, high: str, column: str = "id") -> str:
    """From one bound up to the next. The last has none."""
    return f"{column} >= {literal(low)}" + (f" AND {column} < {literal(high)}" if high else "")


def _weights() -> dict[int, float]:
    """What a statement of each entry counts for in a slice: from a half to two, by its number of fields."""
    names = Field.objects.filter(active=True).values_list("mapping", "name")
    fields = Counter((mapping, name.partition(".")[0]) for mapping, name in names)
    entries = NodeEntry.objects.values_list("id", "mapping", "name")
    return {id: min(max(0.4 * fields[mapping, name], 0.5), 2) for id, mapping, name in entries}
