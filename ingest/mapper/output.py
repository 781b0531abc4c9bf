"""What a mapping makes of a batch of records."""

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
    """Indexed by the place of their node or edge."""
    raw: Texts
    """What each value was in the file, before any prefix or conversion."""


@dataclass(frozen=True)
class NodeRows:
    entry: str
    type: str
    records: Positions
    ids: Texts
    fields: list[FieldValues]


@dataclass(frozen=True)
class EdgeRows:
    entry: str
    records: Positions
    starts: Texts
    """An id or, for an end that is found by `match`, its properties as JSON."""
    ends: Texts
    fields: list[FieldValues]
    keys: Texts | None = None
    """One for each edge, if the entry has a `key`."""


class Loss(NamedTuple):
    """Something that was dropped from a record."""

    record: int
    field: str
    value: str
    reason: str


@dataclass
class Mapped:
    size: int
    nodes: list[NodeRows] = field(default_factory=list)
    edges: list[EdgeRows] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    rejected: dict[int, str] = field(default_factory=dict)
    """The records that gave nothing although no `where` left them out, each with the reason."""
    without_id: Counter[str] = field(default_factory=Counter)
    """How often each entry had no id."""
    flawed: Mask = field(init=False)
    """The records that have a part in `losses` or `without_id`."""

    def __post_init__(self) -> None:
        self.flawed = np.zeros(self.size, dtype=bool)

    def lose(self, records: Positions, field: str, values: list[str], reasons: list[str] | str) -> None:
        reasons = [reasons] * len(values) if isinstance(reasons, str) else reasons
        self.losses += map(Loss, records.tolist(), [field] * len(values), values, reasons)
        self.flawed[records] = True

    def parts(self) -> list[NodeRows | EdgeRows]:
        return [*self.nodes, *self.edges]

    def fruitful(self) -> Mask:
        """The records that gave a node or an edge."""
        mask = np.zeros(self.size, dtype=bool)
        for part in self.parts():
            mask[part.records] = True
        return mask
