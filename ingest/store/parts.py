"""A part: some of a dataset's rows, with all that they state, as one sorted file for each table."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self
from uuid import uuid4

from ingest.models import Dataset, Run
from kgportal.columnar import files
from kgportal.columnar.engine import Session
from kgportal.columnar.files import StoredFile

ROOT = "parts"
LONGEST_ID = 2000
"""In bytes of UTF-8, to fit a PostgreSQL index entry."""

FACTS = "STRUCT(field INT, value TEXT, term BIGINT, raw TEXT)[]"
_EDGE = {
    "row_id": "BIGINT",
    "seq": "INT",
    "entry": "INT",
    "start_at": "TEXT",
    "end_at": "TEXT",
    "key": "TEXT",
}
COLUMNS = {
    "rows": {
        **{"row_id": "BIGINT", "run": "BIGINT", "digest": "BIGINT"},
        **{"file": "TEXT", "number": "BIGINT", "flawed": "BOOL"},
    },
    "statements": {"row_id": "BIGINT", "seq": "INT", "entry": "INT", "node": "TEXT", "facts": FACTS},
    "edges": _EDGE | {"facts": FACTS},
    "ends": _EDGE | {"facts": FACTS},
    "uses": {"row_id": "BIGINT", "term": "BIGINT", "node": "TEXT"},
    "withdrawn": {"row_id": "BIGINT"},
}
"""
rows        `digest` is of the content and the recipe. A `flawed` row lost something, so runs map it again.
statements  What a row says of a node. `seq` orders those of one row. A fact has a value or a term.
edges       `start_at` and `end_at` are ids or, for an end that is found by `match`, JSON.
ends        The edges again, in another order.
uses        The index from terms back to rows and nodes.
withdrawn   The part's rows that the dataset no longer has. Runs that share a part differ in this file alone.
"""
ORDERS = {
    **{"rows": ["row_id"], "statements": ["node"], "edges": ["start_at"], "ends": ["end_at"]},
    **{"uses": ["term", "row_id"], "withdrawn": ["row_id"]},
}


class Fact(NamedTuple):
    """One value in a statement or an edge."""

    field: int
    value: str | int
    """Canonical text, or the id of a term."""
    raw: str | None = None
    """The text in the file, where that differs."""


def facts_of(stored: Iterable[dict[str, Any]]) -> tuple[Fact, ...]:
    return tuple(Fact(each["field"], each["term"] or each["value"], each["raw"]) for each in stored)


class StoredPart(NamedTuple):
    first: int
    last: int
    """The range of its rows' ids, which no other part of the list reaches into."""
    files: dict[str, StoredFile]
    """By table. An empty table has none."""

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        first, last, tables = stored
        return cls(first, last, {table: StoredFile(*file) for table, file in tables.items()})

    def count(self, table: str) -> int:
        return self.files[table].rows if table in self.files else 0

    @property
    def standing(self) -> int:
        return self.count("rows") - self.count("withdrawn")


def prefix_of(dataset: int, run: int, created: datetime) -> str:
    """What the names of a run's files start with. The time tells them from another database's."""
    return f"{ROOT}/{dataset}/{run}-{created.astimezone(UTC):%Y%m%d%H%M%S%f}-"


def new_stem(run: Run) -> str:
    """The start of files' names that nothing else has, not even another attempt at the run."""
    return prefix_of(run.dataset_id, run.pk, run.created) + uuid4().hex[:16]


def write_table(db: Session, table: str, relation: str, stem: str) -> dict[str, StoredFile]:
    columns = ", ".join(f"{name}::{type} AS {name}" for name, type in COLUMNS[table].items())
    sql = f"SELECT {columns} FROM {relation} ORDER BY {', '.join(ORDERS[table])}"
    return {table: file} if (file := files.write(db, sql, f"{stem}.{table}.parquet")) else {}


def write_part(db: Session, relations: Mapping[str, str], stem: str) -> StoredPart:
    """Sort and store the rows, and whichever of statements, edges and uses there are."""
    first, last = db.all(f"SELECT min(row_id), max(row_id) FROM {relations['rows']}")[0]
    part = StoredPart(first, last, {})
    for table in ORDERS:
        if relation := relations.get("edges" if table == "ends" else table):
            part.files.update(write_table(db, table, relation, stem))
    return part


def published_parts(without: int | None = None) -> list[StoredPart]:
    """Of all datasets, or of all but one."""
    lists = Dataset.objects.exclude(pk=without or 0).order_by("pk").values_list("published__parts", flat=True)
    return [StoredPart.from_json(part) for parts in lists for part in parts or ()]


def names_in(parts: Iterable[StoredPart]) -> set[str]:
    return {file.name for part in parts for file in part.files.values()}
