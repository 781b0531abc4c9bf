"""A few records that hold a value, to show beside it."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ingest.graph.fusion import Fusion
from ingest.graph.links import record_url
from ingest.graph.places import places
from ingest.models import Statement, TermUse
from ingest.models.graph import parse_facts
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
    # Several rows can speak of one node.
    row_ids = list(TermUse.objects.of(wanted).live().values_list("source_row", flat=True)[: limit * 10])
    stated = Statement.objects.filter(source_row__in=row_ids).order_by("id")
    holders: dict[str, int] = {}
    for node, facts, row_id in stated.values_list("node", "facts", "source_row"):
        if len(holders) < limit and any(fact.value in wanted for fact in parse_facts(facts)):
            holders.setdefault(node, row_id)
    nodes = Fusion().nodes(Statement.objects.about(holders).live())
    names = {node.id: node.name for node in nodes}
    located = places(holders.values())
    found = ((id, located[row_id]) for id, row_id in holders.items())
    return [Example(id, names.get(id, id), place.source, place.file, place.row) for id, place in found]
