"""What some rows hold, in numbers that add up over parts. It needs no database."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.store.reading import Store

FIELDS = "fields"
_NONE = np.zeros(0, np.int64)


class Tally(NamedTuple):
    """A number for each of some ids, which ascend."""

    ids: np.ndarray = _NONE
    numbers: np.ndarray = _NONE

    @classmethod
    def of_holders(cls, ids: np.ndarray, holders: np.ndarray) -> Self:
        """How many distinct holders each id stands beside."""
        if not len(ids):
            return cls()
        offsets = holders - holders.min()
        bits = int(offsets.max()).bit_length()
        pairs = np.left_shift(ids, bits, dtype=np.int64)
        pairs |= offsets
        pairs.sort()
        distinct = pairs[_firsts(pairs)] >> bits
        return cls(distinct[firsts := _firsts(distinct)], np.diff(firsts, append=len(distinct)))

    def plus(self, other: "Tally", sign: int = 1) -> "Tally":
        """An id whose sum is 0 stays."""
        places = np.searchsorted(self.ids, other.ids)
        is_new = np.append(self.ids, -1)[places] != other.ids
        ids = np.insert(self.ids, places[is_new], other.ids[is_new])
        numbers = np.insert(self.numbers, places[is_new], 0)
        numbers[places + np.cumsum(is_new) - is_new] += sign * other.numbers
        return Tally(ids, numbers)

    def pairs(self) -> list[tuple[int, int]]:
        return list(zip(self.ids.tolist(), self.numbers.tolist(), strict=True))

    @classmethod
    def from_pairs(cls, pairs: Any) -> Self:
        return cls(*np.array(pairs, np.int64).reshape(-1, 2).T)


@dataclass
class Counts:
    terms: Tally = field(default_factory=Tally)
    """The rows that hold each term."""
    fill: Counter[tuple[str, int]] = field(default_factory=Counter)
    """The `statements` or `edges` of each mapping entry, and under `FIELDS` those that have each field."""

    @classmethod
    def of_tables(cls, tables: Mapping[str, pa.Table]) -> Self:
        """Of a part's rows."""
        counts = cls()
        if "uses" in tables:
            counts.terms = Tally.of_holders(*(tables["uses"][each].to_numpy() for each in ("term", "row_id")))
        for name in tables.keys() & {"statements", "edges"}:
            for each in pc.value_counts(tables[name]["entry"]).to_pylist():
                counts.fill[name, each["values"]] += each["counts"]
            for facts in tables[name]["facts"].chunks:
                fields, owners = facts.flatten().field("field"), pc.list_parent_indices(facts)
                for id, number in Tally.of_holders(fields.to_numpy(), owners.to_numpy()).pairs():
                    counts.fill[FIELDS, id] += number
        return counts

    @classmethod
    def of(cls, store: Store) -> Self:
        facts = "entry, list_transform(facts, lambda fact: {'field': fact.field}) AS facts"
        columns, counts = {"uses": "term, row_id", "statements": facts, "edges": facts}, cls()
        for some in store.by_part():
            queries = {name: f"SELECT {columns[name]} FROM {some.relation(name)}" for name in columns}
            counts.add(cls.of_tables({name: store.db.arrow(sql) for name, sql in queries.items()}))
        return counts

    def add(self, other: Self) -> None:
        self.terms = self.terms.plus(other.terms)
        self.fill.update(other.fill)

    def to_json(self) -> Any:
        return [self.terms.ids.tolist(), self.terms.numbers.tolist(), list(self.fill.items())]

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        *terms, fill = stored
        tally = Tally(*(np.array(each, np.int64) for each in terms))
        return cls(tally, Counter({(kind, id): number for (kind, id), number in fill}))


def _firsts(ascending: np.ndarray) -> np.ndarray:
    """Where each distinct number first stands."""
    differs = np.ones(len(ascending), bool)
    np.not_equal(ascending[1:], ascending[:-1], out=differs[1:])
    return np.flatnonzero(differs)
