"""A hash of what a mapping reads of each row, for formats in which a column is a path.

It is made of the same calls as mapping is, so nothing that can change a row's result escapes it, and nothing
else counts.
"""

import numpy as np
import pandas as pd

from ingest.mapper.columns import PLACE_COLUMNS
from ingest.readers.base import Positions, Records
from mappings.language.spec import EdgeSpec, MappingSpec, NodeSpec
from mappings.language.values import POSITION


def value_digests(spec: MappingSpec, records: Records) -> Positions:
    digests = np.zeros(len(records), dtype=np.uint64)

    def add(name: str, rows: Positions, hashes: np.ndarray) -> None:
        """Each hash is mixed with its column and its place in the row, since the sum forgets both."""
        places = (np.arange(len(rows)) - np.searchsorted(rows, rows)).astype(np.uint64)
        np.add.at(digests, rows, _hashed(hashes + _hashed(places + _hashed(np.array([name], object)))))

    def read(name: str, of: Records, column: str, owners: Positions | None = None) -> None:
        if (values := of.values(column)) is None:
            return
        slots, hashes = values.index.to_numpy(np.int64), _hashed(values.to_numpy(object))
        if (numbers := of.numbers(column)) is not None:
            typed = numbers.notna().to_numpy()
            hashes[typed] += _hashed(_hashed(numbers[typed].to_numpy(object)))
        if owners is not None:  # It matters which of a row's items has a value.
            hashes += _hashed((slots - np.searchsorted(owners, owners[slots])).astype(np.uint64))
        add(name, slots if owners is None else owners[slots], hashes)

    entries: list[NodeSpec | EdgeSpec] = [*spec.nodes.values(), *spec.edges]
    every_loop = [each.for_each for each in entries if each.for_each]
    loops = [each for each in every_loop if each.untouched]
    parts = {column: records.parts(column) for column in {loop.column or "" for loop in loops}}
    # A loop over items reads only what the entry names in them. Any other loop reads its columns' text.
    own = {column for loop in every_loop if not loop.untouched for column in loop.columns()}
    inner: set[tuple[str, str]] = set()
    for use in spec.column_uses():
        if use.within:
            reaching = (each for each in loops if each.alias.casefold() == use.within.alias.casefold())
            inner.update((loop.column or "", loop.reach(use.column) or "") for loop in reaching)
        elif not (use.path[-1] == "for_each" and parts.get(use.column)):
            own.add(use.column)
    for column in own:
        if column.strip() not in PLACE_COLUMNS:
            read(column, records, column)
    for column, found in parts.items():
        if found:
            owners, items = found
            add(f"{column} items", owners, np.ones(len(owners), np.uint64))
            for rest in (rest for of, rest in inner if of == column and rest[1:] != POSITION):
                read(f"{column} items {rest}", items, rest, owners)
    return digests.view(np.int64)


def _hashed(values: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(values, categorize=False)
