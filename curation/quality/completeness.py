"""How many of the values that their types ask for the records have, now and over time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.urls import reverse

from curation.models import CompletenessMeasurement
from curation.table.filters import SOURCE, Condition, Filter
from curation.table.selection import Selection
from curation.table.subsets import Mask

EVERYTHING = "all"


class Figure(NamedTuple):
    records: int
    url: str
    """The table of those records."""


class Expectation(NamedTuple):
    property: str
    required: bool
    present: Figure
    missing: Figure


@dataclass(frozen=True)
class Group:
    """The records of a type with its subtypes, of a source, or all. Each is held to its own type."""

    key: str
    name: str
    total: Figure
    lack_required: Figure
    lack_recommended: Figure
    lack_either: Figure
    filled: int
    expected: int
    """Pairs of a record and a property that its type asks for."""


class Completeness:
    """Of all records that are not hidden, or of one source's. The index must be current."""

    def __init__(self, source: str = "") -> None:
        self._selection = selection = Selection(Filter.parse(Filter.parse().query(("source", source))))
        self.schema, self._arrays = selection.filter.schema, selection.arrays
        self._expecting = [
            each for level in (True, False) for each in self._arrays.expecting(required=level).items()
        ]
        self._incomplete = [self._arrays.incomplete(required=level) for level in (True, False)]

    def overall(self) -> Group:
        return self._group(EVERYTHING, "All records", self._selection.mask)

    def by_type(self) -> list[Group]:
        return list(self._groups("type", list(self.schema.types)))

    def by_source(self) -> list[Group]:
        return list(self._groups("source", self._arrays.postings(SOURCE).values["value"].to_pylist()))

    def of_type(self, type: str) -> list[Expectation]:
        """Each property that a type asks for, among its records and those of its subtypes."""
        records, chosen = self._arrays.of_type(type) & self._selection.mask, ("type", type)
        return [
            Expectation(
                name,
                required,
                self._figure(records & self._arrays.having(name), chosen, ("has", name)),
                self._figure(records & ~self._arrays.having(name), chosen, ("missing", name)),
            )
            for name, required in self.schema.expected(type).items()
        ]

    def dead_links(self) -> Figure:
        return self._figure(self._arrays.with_dead_link() & self._selection.mask, ("links", "dead"))

    def _groups(self, key: str, names: list[str]) -> Iterator[Group]:
        for name in names if self._expecting else ():
            records = self._selection.meeting(Condition(key, name)) & self._selection.mask
            if (group := self._group(f"{key}/{name}", name, records, (key, name))).expected:
                yield group

    def _group(self, key: str, name: str, records: Mask, *chosen: tuple[str, str]) -> Group:
        filled = expected = 0
        for property, expecting in self._expecting:
            expected += int(np.count_nonzero(asked := expecting & records))
            filled += int(np.count_nonzero(asked & self._arrays.having(property)))
        must, should = (each & records for each in self._incomplete)
        required, recommended = ("incomplete", "required"), ("incomplete", "recommended")
        return Group(
            key,
            name,
            self._figure(records, *chosen),
            self._figure(must, *chosen, required),
            self._figure(should, *chosen, recommended),
            self._figure(must | should, *chosen, required, recommended),
            filled,
            expected,
        )

    def _figure(self, records: Mask, *conditions: tuple[str, str]) -> Figure:
        return Figure(int(np.count_nonzero(records)), table_url(self._selection.filter, *conditions))


def table_url(filter: Filter, *conditions: tuple[str, str]) -> str:
    return f"{reverse('curation:records')}?{filter.query(*conditions)}"


def record_completeness(groups: list[Group]) -> None:
    """Add a point to the history, if a figure has changed."""
    figures = {each.key: [each.filled, each.expected] for each in groups if each.expected}
    last = CompletenessMeasurement.objects.last()
    if figures != (last.figures if last else {}):
        CompletenessMeasurement.objects.create(figures=figures)
