"""What a decision on some terms changes in the graph."""

from collections.abc import Collection

from ingest.graph.fusion import Fusion
from ingest.graph.merges import merges_by_key
from ingest.graph.part import Part
from ingest.graph.stamps import has_present_stamp
from ingest.graph.whole import current_merges
from kgportal.wording import counted

FEW_IDS = 10_000
"""For more, all merges are read."""
FEW_STATEMENTS = 200_000
"""Among more, a request does not find the merges that the index has yet to store."""


def reach_of(terms: Collection[int]) -> str:
    """Such as "3 records and the edges of 2 rows". A record counts once, whatever its rows and ids."""
    fusion = Fusion()
    store, uses = fusion.store, fusion.store.uses_of(terms)
    rows = f"SELECT count(DISTINCT row_id) FROM {uses} WHERE node IS"
    if store.size("statements") > FEW_STATEMENTS and merges_by_key(fusion) and not has_present_stamp():
        count = store.db.value(f"{rows} NOT NULL")
        records = f"the records of {counted(count, 'row')}"
    else:
        count = _count_records(fusion, uses)
        records = counted(count, "record")
    if not (edge_rows := store.db.value(f"{rows} NULL")):
        return records
    edges = f"the edges of {counted(edge_rows, 'row')}"
    return f"{records} and {edges}" if count else edges


def _count_records(fusion: Fusion, uses: str) -> int:
    db = fusion.store.db
    held = db.keep(f"SELECT DISTINCT node FROM {uses} WHERE node IS NOT NULL")
    ids = db.column(f"FROM {held} LIMIT {FEW_IDS + 1}")
    merges = Part(ids, fusion).merges if len(ids) <= FEW_IDS else current_merges(fusion)
    leads = db.long_table({"node": "TEXT", "lead": "TEXT"}, merges.leads.items())
    return db.value(f"SELECT count(DISTINCT coalesce(lead, node)) FROM {held} LEFT JOIN {leads} USING (node)")
