"""The links that the check did not find alive, as far as records still have them."""

from collections import defaultdict

from curation.models import CheckedLink
from curation.quality.completeness import Figure, table_url
from curation.table.filters import Filter
from curation.table.selection import Selection


class TroubledLinks:
    """The dead ones first. Sliceable, for a paginator. The index must be current."""

    def __init__(self) -> None:
        selection = Selection(Filter.parse())
        self._filter, self._db = selection.filter, selection.db
        rows = CheckedLink.objects.exclude(state=CheckedLink.State.ALIVE).values_list("url", "state")
        checked = self._db.table({"value": "TEXT", "state": "TEXT"}, rows)
        self._held = self._db.keep(
            f"""SELECT state, value, property, count(*) AS records FROM {selection.arrays.addresses()}
            JOIN {checked} USING (value) SEMI JOIN {selection.relation} USING (n) GROUP BY ALL"""
        )
        self.counts: dict[str, int] = dict(
            self._db.all(f"SELECT state, count(DISTINCT value) FROM {self._held} GROUP BY state")
        )

    def count(self) -> int:
        return sum(self.counts.values())

    def __getitem__(self, part: slice) -> list[tuple[CheckedLink, list[Figure]]]:
        """Each with the records that have it, a figure for each property."""
        holders = defaultdict(list)
        listed = f"""SELECT DISTINCT state, value FROM {self._held}
            ORDER BY ALL LIMIT {part.stop - part.start} OFFSET {part.start}"""
        for _, url, property, records in self._db.all(
            f"FROM {self._held} SEMI JOIN ({listed}) USING (value) ORDER BY ALL"
        ):
            holders[CheckedLink.key_of(url)].append(
                Figure(records, table_url(self._filter, (f"is.{property}", url)))
            )
        links = CheckedLink.objects.in_bulk(holders)
        return [(links[key], figures) for key, figures in holders.items() if key in links]
