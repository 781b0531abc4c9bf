"""The records that a bulk edit is about: ticked ones, or all that a filter finds."""

from django.http import QueryDict

from curation.edits.bulk import require_few
from curation.table.filters import Filter
from curation.table.selection import Selection
from ingest.graph.index.upkeep import catch_up
from kgportal.errors import NotReadyError, PortalError

PATIENCE = 20
_HARMLESS = {"hidden", "narrower", "column", "facet", "sort"}
"""What a view's address may hold without narrowing it. `page` is not among them."""


def selection_of(query: str) -> Selection:
    """From the query string of the records' table."""
    filter = Filter.parse(query)
    # A list passes over a misspelt or empty condition, but that would widen an edit.
    if unknown := sorted(QueryDict(query).keys() - {each.key for each in filter.pairs} - _HARMLESS):
        raise PortalError(f"'{unknown[0]}' is no filter, or it lacks a value.")
    if not catch_up(PATIENCE):
        raise NotReadyError("The latest changes are still being indexed. Try again shortly.")
    return Selection(filter)


def ids_in(selection: Selection) -> list[str]:
    require_few(selection.count())
    return selection.ids()
