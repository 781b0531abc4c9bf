"""What changed between two releases. DuckDB compares digests, and then the facts of what differs."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.http import HttpResponseBase

from kgportal.columnar.engine import Session, literal
from kgportal.errors import PortalError, did_you_mean
from kgportal.web.downloads import csv_download
from publishing.models import Release
from publishing.releases.actions import finished
from publishing.releases.snapshots import TABLES, Snapshot, facts

SUBJECTS = ("records", "concepts")
CHANGES = ("added", "changed", "removed")
MOST_SUMMED = 100_000
"""Changes are summed up by property for at most so many changed records, which keeps a page quick."""
STEP = 2000
COLUMNS = (
    "subject",
    "id",
    "name",
    "type",
    "change",
    "kind",
    "property",
    "action",
    "value",
    "label",
    "detail",
)
_ORDER = "list_position(['type', 'value', 'concept', 'edge', 'merged'], kind)"


class Value(NamedTuple):
    value: str
    label: str
    """Of the concept or the record that `value` names."""
    detail: str
    """An edge's key and values."""


@dataclass
class Difference:
    kind: str
    """`type`, `value`, `concept`, `edge`, or `merged` for the other ids of a record."""
    property: str
    removed: list[Value] = field(default_factory=list)
    added: list[Value] = field(default_factory=list)


@dataclass
class Change:
    id: str
    name: str
    type: str
    change: str
    differences: list[Difference]
    merged_into: str = ""
    """Of a removed record, the one that has its id now."""


class Comparison:
    """Without `since`, it compares with the release before, or else with nothing."""

    def __init__(self, release: Release, since: str = "") -> None:
        self.release, self.db = finished(release), Session()
        self.since = _named(since) if since else release.earlier().first()
        empty = {name: self.db.table(columns, ()) for name, columns in TABLES.items()}
        self.old, self.new = (
            Snapshot(self.since, self.db) if self.since else empty,
            Snapshot(release, self.db),
        )
        self._differing: dict[str, str] = {}

    def differing(self, subject: str) -> str:
        """A relation of `id`, `name`, `type` and `change`."""
        if subject not in self._differing:
            table = f"{subject}_digests"
            self._differing[subject] = self.db.keep(
                f"""SELECT id, coalesce(b.name, a.name) AS name, coalesce(b.type, a.type) AS type,
                    CASE WHEN a.digest IS NULL THEN 'added' WHEN b.digest IS NULL THEN 'removed'
                    ELSE 'changed' END AS change
                FROM {self.old[table]} a FULL JOIN {self.new[table]} b USING (id)
                WHERE a.digest IS DISTINCT FROM b.digest"""
            )
        return self._differing[subject]

    def counts(self, subject: str) -> dict[str, int]:
        found = self.db.all(f"SELECT change, count(*) FROM {self.differing(subject)} GROUP BY 1")
        return dict.fromkeys(CHANGES, 0) | dict(found)

    def by_property(self) -> list[dict[str, Any]] | None:
        """Of the changed records: how many differ in each property, and the values added and removed."""
        if not (count := self.counts("records")["changed"]) or count > MOST_SUMMED:
            return None if count else []
        changed = f"id IN (SELECT id FROM {self.differing('records')} WHERE change = 'changed')"
        rows = self.db.all(
            f"""SELECT kind, property, count(DISTINCT id),
                count(*) FILTER (side > 0), count(*) FILTER (side < 0)
            FROM {self.facts("records", changed)} GROUP BY ALL ORDER BY 3 DESC, 2, 1"""
        )
        return [
            dict(zip(("kind", "property", "records", "added", "removed"), row, strict=True)) for row in rows
        ]

    def facts(self, subject: str, within: str) -> str:
        """The facts that only one release has. `side` is 1 for the new one, and -1 for the old."""
        old, new = (facts(each, subject, within) for each in (self.old, self.new))
        return f"""(SELECT id, kind, property, value, detail, sum(side) AS side
            FROM (SELECT *, -1 AS side FROM {old} UNION ALL SELECT *, 1 FROM {new})
            GROUP BY ALL HAVING sum(side) <> 0)"""

    def described(self, subject: str, rows: list[tuple[str, str, str, str]]) -> list[Change]:
        """Rows of `differing`, with their differences."""
        found = self.db.all(
            f"""FROM {self.facts(subject, self.db.among("id", [row[0] for row in rows]))}
            ORDER BY id, {_ORDER}, property, value, detail"""
        )
        labels = self._labels(
            {row[3] for row in found if row[1] in ("concept", "edge") or row[2] == "broader"}
        )
        differences: dict[str, dict[tuple[str, str], Difference]] = defaultdict(dict)
        for id, kind, property, value, detail, side in found:
            difference = differences[id].setdefault((kind, property), Difference(kind, property))
            label = labels.get(value, "") if kind != "value" or subject == "concepts" else ""
            (difference.added if side > 0 else difference.removed).append(Value(value, label, detail))
        heirs = self._merged_into([row[0] for row in rows if subject == "records" and row[3] == "removed"])
        return [Change(*row, list(differences[row[0]].values()), heirs.get(row[0], "")) for row in rows]

    def _merged_into(self, ids: list[str]) -> dict[str, str]:
        pairs = f"SELECT unnest(merged) AS former, id FROM {self.new['records']}"
        return dict(self.db.all(f"FROM ({pairs}) WHERE {self.db.among('former', ids)}")) if ids else {}

    def download(self) -> HttpResponseBase:
        """A row for each fact that was added or removed."""
        for tables in (
            self.old,
            self.new,
        ):  # A damaged file must be an error, not a download that breaks off.
            for name in TABLES:
                tables[name]
        since = f"{self.since.name}-to-" if self.since else ""
        return csv_download(f"changes-{since}{self.release.name}.csv", COLUMNS, self._rows())

    def _rows(self) -> Iterator[tuple[str, ...]]:
        for subject in SUBJECTS:
            table = self.db.keep(f"FROM {self.differing(subject)} ORDER BY id")
            for first in range(0, sum(self.counts(subject).values()), STEP):
                for each in self.described(subject, self.db.all(f"FROM {table} LIMIT {STEP} OFFSET {first}")):
                    head = (subject.removesuffix("s"), each.id, each.name, each.type, each.change)
                    for said in each.differences:
                        for action, values in (("removed", said.removed), ("added", said.added)):
                            yield from ((*head, said.kind, said.property, action, *value) for value in values)

    def _labels(self, ids: Collection[str]) -> dict[str, str]:
        named = (
            f"SELECT {columns} FROM {tables[name]}"
            for tables in (self.old, self.new)
            for name, columns in (
                ("concepts_digests", "id, name"),
                ("described", "uri AS id, label"),
                ("records_digests", "id, name"),
            )
        )
        wanted = self.db.among("id", ids)
        return {id: label for each in named for id, label in self.db.all(f"FROM ({each}) WHERE {wanted}")}


class Changes:
    """The records or concepts that differ, by id, for a paginator. `q` is any part of a name or an id."""

    def __init__(self, comparison: Comparison, subject: str, change: str = "", q: str = "") -> None:
        self.comparison, self.subject = comparison, subject
        conditions = [f"change = {literal(change)}" if change else "true"]
        conditions += (
            f"contains(lower(name || ' ' || id), lower({literal(word)}))" for word in q.split()[:20]
        )
        self._rows = f"FROM {comparison.differing(subject)} WHERE {' AND '.join(conditions)}"

    @cached_property
    def _count(self) -> int:
        return self.comparison.db.value(f"SELECT count(*) {self._rows}")

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, part: slice) -> list[Change]:
        first, end, _ = part.indices(len(self))
        rows = self.comparison.db.all(f"{self._rows} ORDER BY id LIMIT {end - first} OFFSET {first}")
        return self.comparison.described(self.subject, rows)


def _named(name: str) -> Release:
    if found := Release.objects.filter(name=name).first():
        return finished(found)
    names = Release.objects.succeeded().values_list("name", flat=True)
    raise PortalError(f"There is no release '{name}' to compare with.{did_you_mean(name, names)}")
