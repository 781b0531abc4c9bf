"""Records with known duplicates: the public sets, harder variants of any set, and how a result is scored."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from linkage.matching import Records
from linkage.matching.arrays import Array

SHARED = Path(os.environ.get("KGPORTAL_TEST_DATA", Path(__file__).resolve().parents[3] / "shared"))
PUBLIC = ("papers", "products", "people")
Values = dict[str, str | list[str]]


class Row(NamedTuple):
    id: str
    source: str
    entity: str
    values: Values


class Score(NamedTuple):
    """Over the pairs within groups."""

    right: int
    found: int
    wanted: int

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else 1

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.wanted) if self.found + self.wanted else 1


def score_of(groups: Array, entities: Array, every: Array) -> Score:
    """From the group and the entity of each record that is in a group, and the entities of all records."""
    return Score(_pairs(groups.astype(np.int64) << 32 | entities), _pairs(groups), _pairs(every))


@dataclass(frozen=True)
class Labelled:
    rows: list[Row]
    kinds: dict[str, str] = field(default_factory=dict)

    def records(self) -> Records:
        values = [
            (row.id, name, value)
            for row in self.rows
            for name, given in row.values.items()
            for value in ([given] if isinstance(given, str) else given)
            if value
        ]
        return Records(
            _table(["id", "source"], [row[:2] for row in self.rows]),
            _table(["id", "property", "value"], values),
            self.kinds,
        )

    def score(self, groups: Sequence[Sequence[str]]) -> Score:
        entity = {row.id: row.entity for row in self.rows}
        numbers = np.array([number for number, members in enumerate(groups) for _ in members], int)
        every, codes = np.unique(list(entity.values()), return_inverse=True)
        return score_of(
            numbers, np.searchsorted(every, [entity[id] for each in groups for id in each]), codes
        )

    def sampled(self, share: float, seed: int = 0) -> "Labelled":
        """With all the records of some entities."""
        return replace(self, rows=[row for row in self.rows if _draw(seed, row.entity) < share])

    def overlapping(self, share: float, seed: int = 0) -> "Labelled":
        """All but a share of the entities keep one record."""
        rows = sorted(self.rows, key=lambda row: _draw(seed, row.id))
        kept = {row.entity: row.id for row in rows}
        return replace(
            self, rows=[r for r in rows if kept[r.entity] == r.id or _draw(seed, "o" + r.entity) < share]
        )

    def only(self, source: str) -> "Labelled":
        return replace(self, rows=[row for row in self.rows if row.source == source])

    def poured(self) -> "Labelled":
        """Into one source."""
        return replace(self, rows=[row._replace(source="all") for row in self.rows])

    def without(self, *names: str) -> "Labelled":
        rows = [
            row._replace(values={k: v for k, v in row.values.items() if k not in names}) for row in self.rows
        ]
        return replace(self, rows=rows)

    def as_one_text(self) -> "Labelled":
        def text(values: Values) -> str:
            return " ".join(each if isinstance(each, str) else " ".join(each) for each in values.values())

        return Labelled([row._replace(values={"name": text(row.values)}) for row in self.rows])


def public(name: str, shared: Path = SHARED) -> Labelled:
    folder = shared / "answers" / name
    entities = {row["id"]: row["entity"] for row in _read(folder / "truth.csv")}
    return Labelled(
        [
            Row(id := row.pop("id"), file.stem, entities.get(id, f"only {id}"), dict(row))
            for file in sorted(folder.glob("*.csv"))
            if file.stem != "truth"
            for row in _read(file)
        ]
    )


def sure(groups: pa.Table, confidence: float = 0.5) -> list[list[str]]:
    return groups.filter(groups["confidence"].to_numpy() >= confidence)["members"].to_pylist()


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _table(names: list[str], rows: Sequence[Sequence[str]]) -> pa.Table:
    return pa.table({name: pa.array([row[n] for row in rows], pa.string()) for n, name in enumerate(names)})


def _pairs(labels: Array) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def _draw(seed: int, text: str) -> float:
    return Random(f"{seed} {text}").random()
