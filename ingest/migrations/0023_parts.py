"""Sources' rows move from four tables to Parquet parts. See ingest.store.

A dataset's parts hold every row that it has had. Each run lists them with the rows that it lacks marked as
withdrawn, so its history and rollbacks stay. If this is cut short, the tables are still there, and the nightly
sweep deletes the files.
"""

import json
import os
import shutil
import sys
import zlib
from collections.abc import Iterable
from datetime import UTC
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import migrations, models

PART_ROWS = 250_000
FACTS = """list_transform(facts::JSON::JSON[], lambda fact: {
    field: (fact->>0)::INT,
    value: if(json_type(fact->1) = 'VARCHAR', fact->>1, NULL),
    term: if(json_type(fact->1) = 'VARCHAR', NULL, (fact->>1)::BIGINT),
    raw: fact->>2
}) AS facts"""
PLACED = "row_id, (row_number() OVER (PARTITION BY row_id ORDER BY id) - 1)::INT AS seq, entry::INT AS entry"
EDGES = f"SELECT {PLACED}, start_at, end_at, key, {FACTS} FROM old_edges"
QUERIES = {
    "rows": "SELECT row_id, run, digest, file, number, flawed FROM old_rows ORDER BY row_id",
    "statements": f"SELECT {PLACED}, node, {FACTS} FROM old_statements ORDER BY node",
    "edges": f"{EDGES} ORDER BY start_at",
    "ends": f"{EDGES} ORDER BY end_at",
    "uses": f"""SELECT row_id, term, node FROM old_uses LEFT JOIN (
        SELECT DISTINCT row_id, node, unnest(facts).term AS term FROM (SELECT row_id, node, {FACTS} FROM old_statements)
    ) USING (row_id, term) ORDER BY term, row_id""",
}
OLD = {
    "rows": (
        "SourceRow",
        "id run withdrawn digest file row flawed",
        "row_id BIGINT, run BIGINT, withdrawn BIGINT, digest BIGINT, file TEXT, number BIGINT, flawed BOOL",
    ),
    "statements": (
        "Statement",
        "id source_row entry node facts",
        "id BIGINT, row_id BIGINT, entry BIGINT, node TEXT, facts TEXT",
    ),
    "edges": (
        "Edge",
        "id source_row entry start end key facts",
        "id BIGINT, row_id BIGINT, entry BIGINT, start_at TEXT, end_at TEXT, key TEXT, facts TEXT",
    ),
    "uses": ("TermUse", "source_row term", "row_id BIGINT, term BIGINT"),
}


def share_notes(apps: Any, schema_editor: Any) -> None:
    """Runs that skipped unchanged files no longer repeat the notes on what waits. The latest ones stay."""
    notes = apps.get_model("ingest", "Note").objects.filter(kind__in=["waiting", "unmerged"])
    skipping = apps.get_model("ingest", "Run").objects.exclude(same_as=None)
    standing = skipping.filter(status="succeeded", rolled_back=None).order_by("id")
    for reading, latest in dict(standing.values_list("same_as", "id")).items():
        notes.filter(run=reading).delete()
        notes.filter(run=latest).update(run=reading)
    notes.filter(run__in=skipping).delete()


def move_rows(apps: Any, schema_editor: Any) -> None:
    runs, rows = (apps.get_model("ingest", name).objects for name in ("Run", "SourceRow"))
    apps.get_model("ingest", "RowCounter").objects.create(pk=1, last=rows.aggregate(n=models.Max("id"))["n"] or 0)
    kept = runs.filter(status__in=["succeeded", "held"], rolled_back=None).order_by("id")
    total, done = rows.count(), 0
    for left in settings.KGPORTAL_HOME.glob("migrating-*"):  # By a try that was killed.
        shutil.rmtree(left)
    for dataset in set(kept.values_list("dataset", flat=True)):
        lists: dict[int, list[Any]] = {id: [] for id in kept.filter(dataset=dataset).values_list("id", flat=True)}
        ids = list(rows.filter(run__in=kept.filter(dataset=dataset)).order_by("id").values_list("id", flat=True))
        first = runs.get(pk=min(lists))
        prefix = f"parts/{dataset}/{first.pk}-{first.created.astimezone(UTC):%Y%m%d%H%M%S%f}-"
        for start in range(0, len(ids), PART_ROWS):
            if total > PART_ROWS / 10:
                print(f"Moving the graph to its new store: {done:,} of {total:,} rows …", file=sys.stderr)
            some = ids[start : start + PART_ROWS]
            with TemporaryDirectory(dir=settings.KGPORTAL_HOME, prefix="migrating-") as folder:
                move_part(apps, Path(folder), prefix, some, lists)
            done += len(some)
        for id, parts in lists.items():
            runs.filter(pk=id).update(parts=parts)
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


def move_part(apps: Any, folder: Path, prefix: str, ids: list[int], lists: dict[int, list[Any]]) -> None:
    import duckdb

    def store(sql: str, table: str) -> dict[str, Any]:
        options = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 8192, PARQUET_VERSION v2"
        [(count,)] = db.execute(f"COPY ({sql}) TO ? ({options})", [str(path := folder / uuid4().hex)]).fetchall()
        return {table: [*save(path, f"{prefix}{path.name}.{table}.parquet"), count]} if count else {}

    with duckdb.connect(config={"temp_directory": str(folder)}) as db:
        wanted, span = set(ids), (ids[0], ids[-1])
        for table, (model, fields, columns) in OLD.items():
            key = "id" if table == "rows" else "source_row"
            found = apps.get_model("ingest", model).objects.filter(**{f"{key}__gte": ids[0], f"{key}__lte": ids[-1]})
            if table in ("edges", "uses"):
                found = found.filter(block__range=[id >> 14 for id in span])
            place = fields.split().index(key)
            old = found.values_list(*fields.split()).iterator(20_000)
            load(db, f"old_{table}", columns, (row for row in old if row[place] in wanted))
        shared = {table: file for name, sql in QUERIES.items() for table, file in store(sql, name).items()}
        changing = {run for pair in db.execute("SELECT DISTINCT run, withdrawn FROM old_rows").fetchall() for run in pair}
        part = None
        for run, parts in lists.items():
            if run in changing:
                lacking = f"SELECT row_id FROM old_rows WHERE run > {run} OR withdrawn <= {run} ORDER BY 1"
                part = [*span, shared | store(lacking, "withdrawn")]
            if part:
                parts.append(part)


def load(db: Any, table: str, columns: str, rows: Iterable[tuple[Any, ...]]) -> None:
    db.execute(f"CREATE TABLE {table} ({columns})")
    cells = ", ".join(f"unnest(?::JSON::{column.split()[1]}[])" for column in columns.split(", "))
    while some := list(islice(rows, 50_000)):
        db.execute(f"INSERT INTO {table} SELECT {cells}", list(map(json.dumps, zip(*some, strict=True))))


def save(path: Path, name: str) -> list[Any]:
    with path.open("rb") as file:
        default_storage.save(name, File(file))
    if isinstance(default_storage, FileSystemStorage):  # The tables must not go before this is on the disk.
        for each in (stored := Path(default_storage.path(name)), *stored.parents[:3]):
            os.fsync(descriptor := os.open(each, os.O_RDONLY))
            os.close(descriptor)
    return [name, path.stat().st_size, zlib.crc32(path.read_bytes())]


class Migration(migrations.Migration):
    dependencies = [("ingest", "0022_leases_elsewhere")]

    operations = [
        migrations.DeleteModel("Chunk"),
        migrations.CreateModel(
            "RowCounter",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("last", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            "Membership",
            [
                ("node", models.TextField(primary_key=True, serialize=False)),
                ("lead", models.TextField(help_text="The record's own id.")),
            ],
            options={"indexes": [models.Index(fields=["lead"], name="membership_by_lead")]},
        ),
        migrations.AddField(
            "run",
            "parts",
            models.JSONField(
                blank=True,
                editable=False,
                help_text="The `StoredPart`s of the dataset after this run. Null before staging, and once pruned.",
                null=True,
            ),
        ),
        migrations.AddField(
            "indexstate",
            "build",
            models.JSONField(help_text="What is left of indexing every record, if that is under way.", null=True),
        ),
        migrations.RunPython(share_notes),
        migrations.RunPython(move_rows),
        *map(migrations.DeleteModel, ("Statement", "Edge", "TermUse", "SourceRow")),
    ]
