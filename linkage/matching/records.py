"""What is matched, and the same as numbers that do not depend on its order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.matching.arrays import Array, distinct, dots, hashes, matrix, mixed, pair_keys

NAME = "name"
KINDS = ("text", "integer", "number", "boolean", "date", "url", "concept", "neighbour")


@dataclass(frozen=True)
class Records:
    """Records of one type."""

    sources: pa.Table
    """`id` and `source`: a row for each record and each source that states it."""
    values: pa.Table
    """`id`, `property` and `value`, all texts. Names are values of the property `name`."""
    kinds: Mapping[str, str] = field(default_factory=dict)
    """One of `KINDS` by property; by default text. A neighbour's value is its id."""
    identifying: Collection[str] = ()


@dataclass(frozen=True)
class Answers:
    """Pairs of ids that curators have judged."""

    same: Sequence[tuple[str, str]] = ()
    different: Sequence[tuple[str, str]] = ()


def texts_of(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column if column.type == pa.large_string() else column.cast(pa.string())


def sorted_texts(column: pa.ChunkedArray) -> pa.Array:
    return pc.unique(texts_of(column)).drop_null().cast(pa.string()).sort()


def positions(column: pa.ChunkedArray | pa.Array, among: pa.Array) -> Array:
    """-1 for a text that is not among them."""
    return pc.index_in(texts_of(column), among).fill_null(-1).to_numpy()


def keys_of(pairs: Sequence[tuple[str, str]], ids: pa.Array) -> Array:
    """The sorted keys of those pairs whose ids are both known."""
    if not pairs:
        return np.empty(0, np.int64)
    one, other = positions(pa.array([id for pair in pairs for id in pair]), ids).reshape(-1, 2).T
    return distinct(pair_keys(one, other)[(one >= 0) & (other >= 0) & (one != other)])


@dataclass(frozen=True)
class Column:
    """One property's values: record `rows[i]` has `texts[codes[i]]`."""

    name: str
    kind: str
    identifying: bool
    rows: Array
    codes: Array
    texts: pa.Array


class Table:
    """Records, numbered in the order of their ids.

    A record's *origin* is the set of its sources, which is larger than one after a merge.
    """

    def __init__(self, records: Records) -> None:
        if unknown := set(records.kinds.values()) - set(KINDS):
            raise ValueError(f"Unknown kinds of property: {', '.join(sorted(unknown))}.")
        self.ids = sorted_texts(records.sources["id"])
        self.size = len(self.ids)
        self._read_origins(records.sources)
        rows = positions(records.values["id"], self.ids)
        names = sorted_texts(records.values["property"])
        properties = positions(records.values["property"], names)
        values = texts_of(records.values["value"])
        usable = (rows >= 0) & values.is_valid().to_numpy()
        self.columns = []
        for number, name in enumerate(names.to_pylist()):
            chosen = usable & (properties == number)
            coded = values.filter(chosen).cast(pa.large_string()).combine_chunks().dictionary_encode()
            kind, identifying = records.kinds.get(name, "text"), name in records.identifying
            self.columns.append(
                Column(name, kind, identifying, rows[chosen], coded.indices.to_numpy(), coded.dictionary)
            )

    def _read_origins(self, stated: pa.Table) -> None:
        names = sorted_texts(stated["source"])
        rows, sources = positions(stated["id"], self.ids), positions(stated["source"], names)
        known = (rows >= 0) & (sources >= 0)
        member = matrix(rows[known], sources[known], np.ones(known.sum()), (self.size, len(names))).sign()
        sums = member.astype(np.uint64) @ hashes(names)
        self.origin_hashes, examples, origin = np.unique(sums, return_index=True, return_inverse=True)
        self.origin = origin.astype(np.int32)
        self.sources: list[str] = names.to_pylist()
        self.origin_sources = member[examples]

    def share_a_source(self, left: Array, right: Array) -> Array:
        one, other = self.origin[left], self.origin[right]
        shared = one == other
        if self.origin_sources.nnz > len(self.origin_hashes):
            shared |= dots(self.origin_sources, one, other) > 0
        return shared

    def digests(self) -> Array:
        """For each record, a number that changes with its values and its sources."""
        digests = self.origin_hashes[self.origin]
        for number, column in enumerate(self.columns):
            np.add.at(digests, column.rows, mixed(hashes(column.texts) + np.uint64(number))[column.codes])
        return digests
