"""The parts that a run leaves: the earlier ones without the withdrawn rows, the new ones, and few in all.

Compacting is a step of the run. It writes new files only, so earlier runs' lists stay true for a rollback.
"""

from django.conf import settings

from ingest.models import Run
from ingest.store.parts import StoredPart, new_stem, write_part, write_table
from ingest.store.reading import Store
from kgportal.columnar import files

MOST_WITHDRAWN = 0.2
"""A part is written again once a greater share of its rows is withdrawn."""
GROWTH = 4
"""A part joins the one before it unless that is so many times larger, or half full. So few are small."""


def withdraw(run: Run, earlier: Store, gone: Store) -> list[StoredPart]:
    """The earlier parts, with the rows of `gone` marked as withdrawn. Both stores have one session."""
    parts = []
    for part in earlier.parts:
        if part in gone.parts:
            ids = f"SELECT row_id FROM {gone.rows} WHERE row_id BETWEEN {part.first} AND {part.last}"
            if "withdrawn" in part.files:
                ids += f" UNION ALL FROM {files.relation([part.files['withdrawn']])}"
            marks = write_table(gone.db, "withdrawn", f"({ids})", new_stem(run))
            part = part._replace(files=part.files | marks)
        parts.append(part)
    return parts


def compact(run: Run, parts: list[StoredPart]) -> list[StoredPart]:
    groups: list[list[StoredPart]] = []
    for part in parts:
        if part.standing:
            groups.append([part])
        while len(groups) > 1 and _belong_together(*groups[-2:]):
            groups[-2:] = [groups[-2] + groups[-1]]
    return [_rewritten(run, group) for group in groups]


def _belong_together(older: list[StoredPart], newer: list[StoredPart]) -> bool:
    first, second = (sum(part.standing for part in group) for group in (older, newer))
    most = settings.KGPORTAL_PART_ROWS
    return first < min(GROWTH * second, most / 2) and first + second <= most


def _rewritten(run: Run, group: list[StoredPart]) -> StoredPart:
    if len(group) == 1 and group[0].count("withdrawn") <= MOST_WITHDRAWN * group[0].count("rows"):
        return group[0]
    store = Store(group)
    tables = {
        name: store.relation(name) for name in ("rows", "statements", "edges", "uses") if store.size(name)
    }
    return write_part(store.db, tables, new_stem(run))
