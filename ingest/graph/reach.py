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
    [(node_rows, edge_rows)] = store.db.all(
        f"""SELECT count(DISTINCT row_id) FILTER (node IS NOT NULL),
            count(DISTINCT row_id) FILTER (node IS NULL) FROM {uses}"""
    )
    if store.size("statements") > FEW_STATEMENTS and merges_by_key(fusion) and not has_present_stamp():
        records = f"the records of {counted(node_rows, 'row')}"
    else:
        records = counted(_count_records(fusion, uses), "record")
    if not edge_rows:
        return records
    edges = f"the edges of {counted(edge_rows, 'row')}"
    return f"{records} and {edges}" if node_rows else edges


def _count_records(fusion: Fusion, uses: str) -> int:
    db = fusion.store.db
    held = db.keep(f"SELECT DISTINCT node FROM {uses} WHERE node IS NOT NULL")
    ids = db.column(f"FROM {held} LIMIT {FEW_IDS + 1}")
    merges = Part(ids, fusion).merges if len(ids) <= FEW_IDS else current_merges(fusion)
    leads = db.long_table({"node": "TEXT", "lead": "TEXT"}, merges.leads.items())
    return db.value(f"SELECT count(DISTINCT coalesce(lead, node)) FROM {held} LEFT JOIN {leads} USING (node)")
