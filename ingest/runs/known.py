"""Telling the records that a source already has from those that are new."""

from collections.abc import Collection
from hashlib import blake2b

import numpy as np
import pandas as pd

from ingest.mapper.series import Mask
from ingest.models import Record, Run
from ingest.readers.base import Batch, Positions
from ingest.runs.recipe import Recipe
from kgportal.bulk import batched

_STORED = np.dtype([("digest", np.int64), ("id", np.int64), ("flawed", bool)])


class KnownRecords:
    """The records of the published run, compared in memory: an index on digests would slow every write."""

    def __init__(self, previous: Run | None, recipe: Recipe, *, by_file: bool) -> None:
        self._stored = Record.objects.after(previous) if previous else Record.objects.none()
        rows = np.fromiter(self._stored.values_list(*_STORED.names or ()).iterator(10_000), _STORED)
        rows = rows[np.lexsort((rows["id"], rows["digest"]))]
        self._digests, self._ids, self._flawed = (rows[name].copy() for name in ("digest", "id", "flawed"))
        self._met = np.zeros(len(rows), dtype=bool)
        self._times_met = np.zeros(len(rows) + 1, dtype=np.int64)
        self._key = bytes.fromhex(recipe.digest)
        columns = {use.column.strip() for use in recipe.spec.column_uses()}
        self._by_file = by_file or bool(columns & {"_path", "_stem"})
        self._by_row = "_row" in columns

    def digests(self, batch: Batch) -> Positions:
        contents = batch.records.contents()
        if self._by_file:
            contents = [
                b"%b\0%b" % (file.encode(), each) for file, each in zip(batch.files, contents, strict=True)
            ]
        if self._by_row:
            contents = [b"%d\0%b" % pair for pair in zip(batch.rows.tolist(), contents, strict=True)]
        digests = [blake2b(content, digest_size=8, salt=self._key).digest() for content in contents]
        return np.frombuffer(b"".join(digests), dtype="<i8")

    def meet(self, digests: Positions) -> tuple[Mask, Mask]:
        """Which records are known, and which of those flawed. Identical records pair off one by one."""
        first = np.searchsorted(self._digests, digests, "left")
        rank = pd.Series(digests).groupby(digests).cumcount().to_numpy()
        slots = first + self._times_met[first] + rank
        known = slots < np.searchsorted(self._digests, digests, "right")
        np.add.at(self._times_met, first[known], 1)
        self._met[slots[known]] = True
        flawed = np.zeros(len(digests), dtype=bool)
        flawed[known] = self._flawed[slots[known]]
        return known, flawed

    def gone(self, unread: Collection[str]) -> list[int]:
        """The ids of the records that were not met, apart from those of files that could not be read."""
        ids = np.sort(self._ids[~self._met]).tolist()
        if not unread:
            return ids
        inside = tuple(f"{file}/" for file in unread)
        return [
            id
            for some in batched(ids)
            for id, file in Record.objects.filter(id__in=some).values_list("id", "file")
            if not f"{file}/".startswith(inside)
        ]
