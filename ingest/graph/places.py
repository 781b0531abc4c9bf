"""The file and row number at which a run found a source row.

A row is stored once, with its position in the run that added it. A later run that finds it elsewhere stores
`Placement`s instead of rewriting it. They apply while that run is published, and a rollback drops them.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from ingest.models import Dataset, Placement, Run
from ingest.store.reading import Store
from kgportal.columnar.engine import Session

BLOCK_BITS = 14
"""A placement covers a block of 16,384 row ids."""


class Place(NamedTuple):
    source: str
    run: int
    """A run that read it at this position."""
    file: str
    row: int


class Locator:
    """Applies one run's placements to the stored positions of rows."""

    def __init__(self, placements: Iterable[Placement]) -> None:
        self._blocks = {placement.block: placement for placement in placements}

    def locate(self, row_id: int, file: str, row: int) -> tuple[str, int]:
        """The file and row number, in this run, of a row that is stored with the given ones."""
        if placement := self._blocks.get(row_id >> BLOCK_BITS):
            first, last, name, first_row = placement.spans[
                bisect_right(placement.spans, row_id, key=itemgetter(0)) - 1
            ]
            if first <= row_id <= last:
                return placement.files[name], first_row + row_id - first
        return file, row


def locator_of(run: Run) -> Locator:
    return Locator(Placement.objects.filter(run=run.same_as_id or run.pk))


def places_in(run: Run, row_ids: Iterable[int]) -> dict[int, tuple[str, int]]:
    """The file and row number of each of these rows in what a run read."""
    ids = set(row_ids)
    locator = Locator(_placements([run.same_as_id or run.pk], ids))
    store = Store.after(run).only(ids)
    rows = store.db.all(f"SELECT row_id, file, number FROM {store.rows}") if ids else []
    return {row[0]: locator.locate(*row) for row in rows}


def located(db: Session, rows: str, placements: Iterable[Placement]) -> str:
    """Like `places_in`, for a relation of stored rows. It gives one of `row_id`, `file` and `number`."""
    spans = [
        (first, last, each.files[name], row) for each in placements for first, last, name, row in each.spans
    ]
    if not spans:
        return f"(SELECT row_id, file, number FROM {rows})"
    moved = db.table({"low": "BIGINT", "high": "BIGINT", "name": "TEXT", "start": "BIGINT"}, spans)
    return f"""(
        SELECT row_id, if(row_id <= high, name, file) AS file,
            if(row_id <= high, start + row_id - low, number) AS number
        FROM {rows} ASOF LEFT JOIN {moved} ON row_id >= low
    )"""


def file_ranks(run: Run) -> dict[str, int]:
    """The order in which a run read its files. Any other file comes after them."""
    files = list(run.reading.profiles.values_list("file", flat=True))
    return defaultdict(lambda: len(files), {file: rank for rank, file in enumerate(files)})


def first_places(run: Run, groups: list[set[int]]) -> list[tuple[int, str, int]]:
    """Of each group of row ids, the one that a run read first, with its file and row number."""
    if not run.reading.placements.exists():
        groups = [{min(group)} for group in groups]  # Ids follow the order of the run that brought them.
    found = places_in(run, set().union(*groups))
    rank = file_ranks(run)
    firsts = (min(group, key=lambda id: (rank[found[id][0]], found[id][1], id)) for group in groups)
    return [(id, *found[id]) for id in firsts]


def places(row_ids: Iterable[int], store: Store) -> dict[int, Place]:
    """Where each of these rows of the graph is in the files that its source's published run read."""
    store = store.only(row_ids)
    rows = store.db.all(f"SELECT row_id, run, file, number FROM {store.rows}") if store.parts else []
    datasets = Dataset.objects.filter(runs__in={row[1] for row in rows})
    columns = ("runs", "name", "published__same_as", "published")
    origins = {run: (name, same or latest) for run, name, same, latest in datasets.values_list(*columns)}
    runs = {latest for _, latest in origins.values()}
    placements = _placements(runs, (row[0] for row in rows))
    locators = {run: Locator(each for each in placements if each.run_id == run) for run in runs}
    found = {}
    for id, first, file, row in rows:
        source, latest = origins[first]
        now = locators[latest].locate(id, file, row)
        found[id] = Place(source, first if now == (file, row) else latest, *now)
    return found


def _placements(runs: Iterable[int], row_ids: Iterable[int]) -> list[Placement]:
    return list(Placement.objects.filter(run__in=runs, block__in={id >> BLOCK_BITS for id in row_ids}))
