"""What a mapping makes of a batch of rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ingest.mapper.series import Mask, Texts
from ingest.readers.base import Positions


@dataclass(frozen=True)
class FieldValues:
    field: str
    values: Texts
    """Indexed by the position of their node or edge in its `MappedNodes` or `MappedEdges`."""
    raw: Texts
    """What each value was in the file, before any prefix or conversion."""


@dataclass(frozen=True)
class MappedNodes:
    entry: str
    type: str
    rows: Positions
    ids: Texts
    fields: list[FieldValues]


@dataclass(frozen=True)
class MappedEdges:
    entry: str
    rows: Positions
    starts: Texts
    """An id or, for an end that is found by `match`, its properties as JSON."""
    ends: Texts
    fields: list[FieldValues]
    keys: Texts | None = None
    """One for each edge, if the entry has a `key`."""
    end_field: str | None = None
    """If the edges end at concepts: the one among `fields` whose values the `ends` are."""


class Loss(NamedTuple):
    """Something that was dropped from a row."""

    row: int
    field: str
    value: str
    reason: str


@dataclass
class Mapped:
    size: int
    nodes: list[MappedNodes] = field(default_factory=list)
    edges: list[MappedEdges] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    rejected: dict[int, str] = field(default_factory=dict)
    """The rows that gave nothing although no `where` left them out, each with the reason."""
    without_id: Counter[str] = field(default_factory=Counter)
    """How often each entry had no id."""
    flawed: Mask = field(init=False)
    """The rows that count in `losses` or `without_id`. Each run maps them again, to report them."""

    def __post_init__(self) -> None:
        self.flawed = np.zeros(self.size, dtype=bool)

    def lose(self, rows: Positions, field: str, values: list[str], reasons: list[str] | str) -> None:
        reasons = [reasons] * len(values) if isinstance(reasons, str) else reasons
        self.losses += map(Loss, rows.tolist(), [field] * len(values), values, reasons)
        self.flawed[rows] = True

    def parts(self) -> list[MappedNodes | MappedEdges]:
        return [*self.nodes, *self.edges]

    def used_rows(self) -> Mask:
        """The rows that gave a node or an edge."""
        mask = np.zeros(self.size, dtype=bool)
        for part in self.parts():
            mask[part.rows] = True
        return mask
