"""A few records that hold a value, to show beside it."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import QuerySet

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
    """Live records that hold any of these terms, which may be given by their ids."""
    wanted = {term.pk if isinstance(term, Term) else term for term in terms}
    fusion = Fusion()
    holders = fusion.store.holders(wanted, limit)
    names = {node.id: node.name for node in fusion.nodes(holders) if not node.hidden}
    located = places(holders.values(), fusion.store)
    found = ((id, located[row_id]) for id, row_id in holders.items())
    return [Example(id, names.get(id, id), place.source, place.file, place.row) for id, place in found]
