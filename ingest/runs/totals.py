"""What staging counts, in a form that adds up over batches and workers."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Self


@dataclass
class Totals:
    counts: Counter[str] = field(default_factory=Counter)
    """By the name of a field of `Run`."""
    without_id: Counter[str] = field(default_factory=Counter)
    nodes: dict[str, int] = field(default_factory=dict)
    """Those that the new rows speak of, each with a checksum of what one of them says."""
    uneven: bool = False
    """Whether two new rows say different things of some node."""
    uses: Counter[int] = field(default_factory=Counter)
    first_rows: dict[int, int] = field(default_factory=dict)
    """By term."""
    fill: Counter[str] = field(default_factory=Counter)
    """Of the new rows: see `ingest.runs.fill`."""

    def add(self, other: "Totals") -> None:
        self.counts.update(other.counts)
        self.without_id.update(other.without_id)
        self.fill.update(other.fill)
        if self.uneven or other.uneven:
            self.uneven = True
            self.nodes |= other.nodes
        else:
            said = list(other.nodes.values())
            self.uneven = list(map(self.nodes.setdefault, other.nodes, said)) != said
        self.uses.update(other.uses)
        first = self.first_rows
        for term, row_id in other.first_rows.items():
            if row_id <= first.get(term, row_id):
                first[term] = row_id

    def to_json(self) -> str:
        terms = [(term, uses, self.first_rows[term]) for term, uses in self.uses.items()]
        return json.dumps([self.counts, self.without_id, self.nodes, self.uneven, terms, self.fill])

    @classmethod
    def from_json(cls, text: str) -> Self:
        counts, without_id, nodes, uneven, terms, fill = json.loads(text)
        uses = Counter({term: uses for term, uses, _ in terms})
        first = {term: row_id for term, _, row_id in terms}
        return cls(Counter(counts), Counter(without_id), nodes, uneven, uses, first, Counter(fill))
