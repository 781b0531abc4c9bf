"""A segment: some records or edges of the fused graph, as one sorted file for each table. It never changes.

A record that is fused again gets a new key in a new segment, whose table `replaced` has its old key.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from ingest.graph.votes import VALUES
from ingest.models import IndexState
from kgportal.columnar import files
from kgportal.columnar.engine import Session
from kgportal.columnar.files import StoredFile
from kgportal.errors import PortalError
from kgportal.files import DERIVED, stored_files

if TYPE_CHECKING:
    from kgportal.columnar.probes import Among, Between

UNLISTED = f"{DERIVED}/unlisted.json"
GRACE = timedelta(hours=12)
"""How long a reader has to finish with the state that it began on."""

GROWTH = 4
"""A new segment takes in the one before it unless that is so many times larger."""
MOST_JOINED = 50_000
"""Compaction makes no segment of more records, since a request may have to wait for it."""

_CONFLICT = dict.fromkeys(("node", "relation", "end_id", "key", "property"), "TEXT") | {"urgent": "BOOL"}
RECORD_TABLES = {
    "records": {
        **{"n": "BIGINT", "id": "TEXT", "name": "TEXT", "sort_name": "TEXT", "type": "TEXT"},
        **{"rival_types": "TEXT[]", "entries": "INT[]", "sources": "BIGINT[]", "hidden": "BOOL"},
    },
    "values": VALUES,
    "terms": {"n": "BIGINT", "term": "BIGINT"},
    "corrections": {"n": "BIGINT", "property": "TEXT", "uri": "TEXT", "added": "BOOL"},
    "words": {"word": "TEXT", "property": "INT", "keys": "BIGINT[]"},
    "conflicts": {"n": "BIGINT"} | _CONFLICT,
}
"""
records      `n` is the key. `sources` are the ids of datasets.
corrections  The concepts that curators added to a record, and those that they took out.
words        The records that hold a word: in the property with this id, or for 0 in an id. Both may repeat.
conflicts    `property` is empty if the types differ. An `urgent` one is settled by no rule of the schema.
"""
COLUMNS = RECORD_TABLES | {
    "replaced": {"n": "BIGINT"},
    "edges": {"n": "BIGINT"}
    | dict.fromkeys(("start_id", "end_id", "relation", "key", "start_type", "end_type"), "TEXT"),
    "edge_values": VALUES,
    "edge_conflicts": _CONFLICT,
}
ORDERS = {"values": "property, n", "terms": "term, n", "words": "word", "edge_conflicts": "node"}
_GROUPS = {"terms": 65_536, "edges": 65_536, "words": 2048, "values": 2048, "records": 2048}
"""Rows in a group. Large ones are quicker to write, and small ones to probe."""


class Segment(NamedTuple):
    first: int
    last: int
    """The range of its keys. Those of later segments are higher."""
    files: dict[str, StoredFile]
    """By table. An empty table has none."""
    outdated: int = 0
    """How many of its records later segments have replaced."""

    @classmethod
    def listed(cls, stored: Iterable[Any]) -> list[Self]:
        """From JSON."""
        return [
            cls(first, last, {table: StoredFile(*file) for table, file in tables.items()}, outdated)
            for first, last, tables, outdated in stored
        ]

    def count(self, table: str) -> int:
        return self.files[table].rows if table in self.files else 0

    @property
    def standing(self) -> int:
        return self.count("records") - self.outdated


def are_whole(segments: Iterable[Segment]) -> bool:
    return files.are_whole(file for segment in segments for file in segment.files.values())


def relation(segments: Iterable[Segment], table: str) -> str:
    """All that the files hold, the outdated included."""
    if not (stored := _files(segments, table)):
        columns = ", ".join(f"NULL::{type} AS {name}" for name, type in COLUMNS[table].items())
        return f"(SELECT {columns} WHERE false)"
    return f"(FROM {files.relation(stored)})"


def probed(
    db: Session, segments: Iterable[Segment], table: str, *columns: str, **wanted: "Between | Among"
) -> str:
    """Like `relation`, for a few of each file's rows. It has the `wanted` columns, and these."""
    from kgportal.columnar.probes import probe

    rows = probe(_files(segments, table), [*wanted, *columns], wanted)
    return relation((), table) if rows is None else db.view(rows)


def _files(segments: Iterable[Segment], table: str) -> list[StoredFile]:
    if not files.are_whole(stored := [each.files[table] for each in segments if table in each.files]):
        raise PortalError("A file of the search index is missing or damaged. Ask again, which rebuilds it.")
    return stored


def write(db: Session, first: int, last: int, tables: Mapping[str, str]) -> Segment:
    segment, stem = Segment(first, last, {}), f"{DERIVED}/{uuid4().hex}"
    for table, rows in tables.items():
        columns = ", ".join(f"{name}::{type} AS {name}" for name, type in COLUMNS[table].items())
        sql = f"SELECT {columns} FROM {rows} ORDER BY {ORDERS.get(table, 'n')}"
        group = _GROUPS.get(table, files.ROWS_PER_GROUP)
        if file := files.write(db, sql, f"{stem}.{table}.parquet", durable=False, group=group):
            segment.files[table] = file
    return segment


def extend(
    db: Session, old: Sequence[Segment], keys: range, tables: Mapping[str, str], replaced: Collection[int]
) -> list[Segment]:
    """The segments after new records have replaced some, compacted so that their number stays logarithmic."""
    ascending, kept = sorted(replaced), []
    for segment in old:
        outdated = bisect_right(ascending, segment.last) - bisect_left(ascending, segment.first)
        kept.append(segment._replace(outdated=segment.outdated + outdated))
    marks = db.table({"n": "BIGINT"}, zip(replaced))
    gone = f"(FROM {relation(old, 'replaced')} UNION ALL FROM {marks})"

    def joined(group: list[Segment], new: Mapping[str, str], first: int, last: int) -> Segment:
        own = dict(new)
        for table in {table for segment in group for table in segment.files}:
            rows = _without(relation(group, table), table, gone)
            own[table] = f"({rows} UNION ALL BY NAME FROM {new[table]})" if table in new else f"({rows})"
        # Only the records of earlier segments need their marks any longer.
        if (marked := own.pop("replaced", "")) and old and old[0].first < first:
            own["replaced"] = f"(FROM {marked} WHERE n >= {old[0].first} AND n < {first})"
        return write(db, first, last, own)

    group: list[Segment] = []
    size = len(keys)
    while kept and kept[-1].standing <= min(GROWTH * max(size, 1), max(MOST_JOINED - size, 0)):
        group.insert(0, kept.pop())
        size += group[0].standing
    segments = [joined([each], {}, *each[:2]) if each.outdated > each.standing else each for each in kept]
    first = group[0].first if group else keys.start
    segments.append(joined(group, {**tables, "replaced": marks}, first, keys.stop - 1))
    return [segment for segment in segments if segment.files]


def _without(rows: str, table: str, gone: str) -> str:
    if table == "words":
        standing = f"(SELECT word, property, unnest(keys) AS n FROM {rows}) ANTI JOIN {gone} USING (n)"
        return f"SELECT word, property, list(n) AS keys FROM {standing} GROUP BY ALL"
    return f"FROM {rows}" if table == "replaced" else f"FROM {rows} ANTI JOIN {gone} USING (n)"


def sweep() -> None:
    """Delete the files that the index did not list at the last sweep either, if that was long enough ago."""
    stored, earlier = set(stored_files(f"{DERIVED}/")), set()
    if UNLISTED in stored:
        if default_storage.get_modified_time(UNLISTED) > timezone.now() - GRACE:
            return
        with default_storage.open(UNLISTED) as file, suppress(ValueError):
            earlier = set(json.load(file))
        default_storage.delete(UNLISTED)
    state = IndexState.get()
    listed = Segment.listed([*state.segments, *state.edge_segments, *(state.build or {}).get("segments", ())])
    wanted = {file.name for segment in listed for file in segment.files.values()}
    unlisted = stored - wanted - {UNLISTED}
    for name in unlisted & earlier:
        files.delete(name)
    if unlisted - earlier:
        default_storage.save(UNLISTED, ContentFile(json.dumps(sorted(unlisted - earlier)).encode()))
    files.clear_copies(f"{DERIVED}/", wanted)
