"""Change detection: which rows a source has already, by digest, and where they are in its files now."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ingest.graph.places import BLOCK_BITS, places_in
from ingest.mapper.digests import value_digests
from ingest.mapper.series import Mask, repeats_before
from ingest.models import Run
from ingest.readers.base import Batch, Positions
from ingest.recipe import Recipe
from ingest.store.reading import Store


class KnownRows:
    """The rows of the published run, compared in memory."""

    def __init__(self, previous: Run | None, stored: Store, recipe: Recipe, *, by_file: bool) -> None:
        self._previous, self._spec = previous, recipe.spec
        by_digest = f"SELECT digest, row_id, flawed FROM {stored.rows} ORDER BY 1, 2"
        arrays: list[Any] = [np.zeros(0, each) for each in (np.int64, np.int64, bool)]
        if stored.parts:  # A first run need not wait for DuckDB to start.
            arrays = stored.db.arrays(by_digest)
        self._digests, self._ids, self._flawed = arrays
        size = len(self._ids)
        self._met = np.zeros(size, dtype=bool)
        self._times_met = np.zeros(size + 1, dtype=np.int32)
        self._names: dict[str, int] = {}
        self._files, self._rows = (np.zeros(size, dtype=np.uint32) for _ in range(2))
        """Where each row was met: its file's number in `_names`, and its row."""
        self._key = recipe.digest[:16]
        self._columns = {use.column for use in recipe.spec.column_uses()}
        columns = set(map(str.strip, self._columns))
        self._by_file = by_file or bool(columns & {"_path", "_stem"})
        self._by_row = "_row" in columns

    def digests(self, batch: Batch) -> Positions:
        if batch.records.has_paths:
            contents: Sequence[bytes] = value_digests(self._spec, batch.records).view("V8").tolist()
        else:
            contents = batch.records.contents_of(self._columns)
        if self._by_file:
            contents = [
                b"%b\0%b" % (file.encode(), each) for file, each in zip(batch.files, contents, strict=True)
            ]
        if self._by_row:
            contents = [
                b"%b\0%b" % pair for pair in zip(map(str.encode, batch.places()), contents, strict=True)
            ]
        digests = pd.util.hash_array(np.array(contents, object), hash_key=self._key, categorize=False)
        return digests.view(np.int64)

    def meet(self, batch: Batch, digests: Positions) -> tuple[Mask, Mask]:
        """Masks of the known rows, and of the known ones that are flawed. Identical rows match one to one."""
        first = np.searchsorted(self._digests, digests, "left")
        slots = first + self._times_met[first] + repeats_before(digests)
        known = slots < np.searchsorted(self._digests, digests, "right")
        np.add.at(self._times_met, first[known], 1)
        if known.any():
            codes, names = pd.factorize(np.asarray(batch.files, dtype=object))
            files = np.array([self._number(name) for name in names])[codes]
            self._keep(slots[known], files[known], batch.rows[known])
        flawed = np.zeros(len(digests), dtype=bool)
        flawed[known] = self._flawed[slots[known]]
        return known, flawed

    def keep_unread(self, unread: Collection[str]) -> None:
        """The rows of files that could not be read stay, at the places that they had."""
        if not unread or self._previous is None:
            return
        # An archive's members go by FILE/MEMBER, and a workbook's further sheets by FILE#SHEET.
        inside = tuple(f"{file}{mark}" for file in unread for mark in "/#")
        slots = np.flatnonzero(~self._met)
        ids = self._ids[slots].tolist()
        places = places_in(self._previous, ids)
        for slot, (file, row) in zip(slots, map(places.__getitem__, ids), strict=True):
            if f"{file}/".startswith(inside):
                self._keep(int(slot), self._number(file), row)

    def gone(self) -> list[int]:
        """The ids of the rows that the source no longer has."""
        return np.sort(self._ids[~self._met]).tolist()

    def placements(self) -> Iterator[tuple[int, str, str]]:
        """The block, files and spans of each `Placement` of the rows that stay."""
        slots = np.flatnonzero(self._met)
        if not len(slots):
            return
        slots = slots[np.argsort(self._ids[slots])]
        ids, files, rows = self._ids[slots], self._files[slots], self._rows[slots]
        blocks, names = ids >> BLOCK_BITS, list(self._names)
        breaks = (np.diff(ids) != 1) | (np.diff(rows) != 1) | (np.diff(files) != 0) | (np.diff(blocks) != 0)
        starts, ends = np.flatnonzero(np.append(True, breaks)), np.flatnonzero(np.append(breaks, True))
        for own in np.split(np.arange(len(starts)), np.flatnonzero(np.diff(blocks[starts])) + 1):
            first, last = starts[own], ends[own]
            used, positions = np.unique(files[first], return_inverse=True)
            spans = np.column_stack([ids[first], ids[last], positions, rows[first]]).tolist()
            yield int(blocks[first[0]]), json.dumps([names[each] for each in used]), json.dumps(spans)

    def _number(self, file: str) -> int:
        return self._names.setdefault(file, len(self._names))

    def _keep(self, slots: Positions | int, files: Positions | int, rows: Positions | int) -> None:
        self._met[slots], self._files[slots], self._rows[slots] = True, files, rows
