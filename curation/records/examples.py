"""A few records that hold a value, to show beside it."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ingest.graph.edge_ends import MATCH, ending_at
from ingest.graph.fusion import Fusion
from ingest.graph.links import record_url
from ingest.graph.places import places
from mappings.models import Term


class Example(NamedTuple):
    id: str
    name: str
    """The id, if the record has no name."""
    source: str
    file: str
    row: int

    @property
    def url(self) -> str:
        return record_url(self.id)


def examples(terms: Collection[int | Term] | QuerySet[Any], limit: int = 5) -> list[Example]:
    """Live records that hold any of these terms or have an edge to one. Terms may be given by their ids."""
    wanted = {term.pk if isinstance(term, Term) else term for term in terms}
    fusion = Fusion()
    holders = fusion.store.holders(wanted, limit)
    if len(holders) < limit and (edges := ending_at(fusion.store, wanted)):
        by_id = [id for id, entry in fusion.edge_entries.items() if entry.start_by != MATCH]
        starts = f"SELECT start_at, min(row_id) FROM {edges} WHERE {fusion.store.db.among('entry', by_id)}"
        holders |= dict(
            fusion.store.db.all(f"{starts} GROUP BY 1 ORDER BY 2, 1 LIMIT {limit - len(holders)}")
        )
    names = {node.id: node.name for node in fusion.nodes(holders) if not node.hidden}
    located = places(holders.values(), fusion.store)
    found = ((id, located[row_id]) for id, row_id in holders.items())
    return [Example(id, names.get(id, id), place.source, place.file, place.row) for id, place in found]
