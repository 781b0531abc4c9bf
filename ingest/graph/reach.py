"""What a decision on some terms changes in the graph."""

from collections.abc import Collection
from typing import NamedTuple

from ingest.graph.fusion import Fusion
from ingest.graph.part import Part
from ingest.graph.whole import current_merges
from kgportal.wording import counted

FEW_IDS = 10_000
"""For more, all merges are read."""


class Reach(NamedTuple):
    records: int
    edge_rows: int
    """The rows whose edges hold a term, as a value or as an end."""

    def __str__(self) -> str:
        records, edges = counted(self.records, "record"), f"the edges of {counted(self.edge_rows, 'row')}"
        if not self.edge_rows:
            return records
        return f"{records} and {edges}" if self.records else edges


def reach_of(terms: Collection[int]) -> Reach:
    """A record counts once, whatever its rows, sources and ids."""
    fusion = Fusion()
    db, uses = fusion.store.db, fusion.store.uses_of(terms)
    held = db.keep(f"SELECT DISTINCT node FROM {uses} WHERE node IS NOT NULL")
    ids = db.column(f"FROM {held} LIMIT {FEW_IDS + 1}")
    merges = Part(ids, fusion).merges if len(ids) <= FEW_IDS else current_merges(fusion)
    leads = db.long_table({"node": "TEXT", "lead": "TEXT"}, merges.leads.items())
    return Reach(
        db.value(f"SELECT count(DISTINCT coalesce(lead, node)) FROM {held} LEFT JOIN {leads} USING (node)"),
        db.value(f"SELECT count(DISTINCT row_id) FROM {uses} WHERE node IS NULL"),
    )
