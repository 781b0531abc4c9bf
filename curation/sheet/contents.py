"""A sheet's rows, kept in memory between requests, so that a page or a tick need not make them all anew."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, F, Max, Q, Sum

from curation.sheet import listing
from curation.sheet.answers import id_of
from curation.sheet.drafts import Marks
from curation.sheet.kinds import Row, Sheet
from mappings.models import Decision, Term

_MOST_SHEETS = 4


@dataclass
class Contents:
    rows: list[Row]
    """The surest first. Requests share them, so nothing may change them."""

    @cached_property
    def by_id(self) -> dict[str, Row]:
        return {id_of(row): row for row in self.rows}

    @cached_property
    def families(self) -> dict[str, list[Row]]:
        return listing.by_family(self.rows)

    def found(self, sheet: Sheet, marks: Marks, query: Mapping[str, str]) -> list[Row]:
        """Those that the filters find, in the chosen order."""
        rows = listing.narrowed(sheet, self.rows, marks, query)
        return listing.ordered(rows, query) if query.get("order") or len(rows) < len(self.rows) else rows


_kept: dict[str, tuple[object, Contents]] = {}
"""By a sheet's identity, with the version that they were made from."""


def contents_of(sheet: Sheet) -> Contents:
    """For showing and ticking. What is applied is read anew, under the project's lock."""
    # Read before the rows, so that a change in between is seen next time.
    now = None if (version := sheet.version()) is None else (version, _curation())
    if now and (kept := _kept.get(sheet.identity)) and kept[0] == now:
        return kept[1]
    contents = Contents(listing.ordered(list(sheet.rows()), {}))
    if len(_kept) >= _MOST_SHEETS:
        forget()
    _kept[sheet.identity] = now, contents
    return contents


def forget() -> None:
    _kept.clear()


def _curation() -> object:
    """What the rows of every sheet follow: decisions, proposals, and how often values are used."""
    decisions = Decision.objects.aggregate(
        Max("pk"), open=Count("pk", filter=Q(status=Decision.Status.PROPOSED))
    )
    return decisions, Term.objects.aggregate(uses=Sum(F("uses") * F("pk")))
