"""Making a run's cleaned table once, and reading it back."""

import csv
import io
import tempfile
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import HttpResponseBase
from django.utils import timezone

from ingest.models import Run
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.heartbeats import held_here
from kgportal.jobs.kinds import JobKind
from kgportal.web.downloads import download, neutralise
from projects.models.bronze import Bronze

ROOT = "bronze"
FORMATS = ("parquet", "tsv")
AT_ONCE = 1 << 20
"""From files of up to this many bytes, a request makes the table itself."""


class CleanedTables(JobKind[Bronze]):
    model = Bronze
    attempts = 3

    def perform(self, claim: Claim[Bronze]) -> None:
        claim.save(**_make(claim.job.run))


def ask_for(run: Run, *, again: bool = False) -> Bronze:
    """The table as it stands: made, failed, or left to a worker. A failed one is tried only `again`."""
    run = _reading_run(run)
    small = run.fetched and sum(file.size for file in run.fetched.files) <= AT_ONCE
    held = held_here() if small else {}
    runner.recover(Bronze)
    bronze, new = Bronze.objects.get_or_create(run=run, defaults=held)
    if _is_stored(bronze) or (bronze.error and not again):
        return bronze
    if not bronze.active:
        runner.restart(bronze, file="", asked=timezone.now(), **held)
    if small:
        return runner.run(CleanedTables(), bronze.pk) or bronze
    if new:
        runner.send(bronze)
    return bronze


def preview(bronze: Bronze, rows: int) -> tuple[list[str], list[tuple[str | None, ...]]]:
    """The names of the columns, and the first rows."""
    return _header(bronze), next(_batches(bronze, rows), [])


def bronze_download(bronze: Bronze, format: str) -> HttpResponseBase:
    name = f"{bronze.run.source.name}-run-{bronze.run_id}.{format}"
    if format == "parquet":
        return download(_chunks(bronze), name, "application/vnd.apache.parquet")
    return download(_tsv(bronze), name, "text/tab-separated-values; charset=utf-8")


def _reading_run(run: Run) -> Run:
    if run.status not in (Run.Status.SUCCEEDED, Run.Status.HELD) or not (run.landing and run.version_id):
        raise PortalError(f"{run} has no cleaned table: it has not read and mapped its files to the end.")
    return run.reading


def _is_stored(bronze: Bronze) -> bool:
    return bool(bronze.file) and default_storage.exists(bronze.file)


def _make(run: Run) -> dict[str, Any]:
    import pyarrow.parquet as pq

    from ingest.recipe import Recipe
    from mappings.definitions.versions import spec_of
    from projects.bronze.cleaner import clean

    assert run.version is not None
    assert run.fetched is not None
    recipe = Recipe.of(spec_of(run.version), run.read, run.fetch, run.source.name)
    cleaned = clean(recipe, run.fetched)
    with tempfile.TemporaryFile() as file:
        pq.write_table(cleaned.table, file, row_group_size=20_000, compression="zstd")
        name = default_storage.save(f"{ROOT}/run-{run.pk}.parquet", File(file))
    counts = {"rows": len(cleaned.table), "filtered": cleaned.filtered, "duplicates": cleaned.duplicates}
    return {"file": name, **counts}


def _chunks(bronze: Bronze) -> Iterator[bytes]:
    with default_storage.open(bronze.file) as file:
        yield from file.chunks()


def _header(bronze: Bronze) -> list[str]:
    import pyarrow.parquet as pq

    with default_storage.open(bronze.file) as file:
        return pq.read_schema(file).names


def _batches(bronze: Bronze, size: int) -> Iterator[list[tuple[str | None, ...]]]:
    import pyarrow.parquet as pq

    with default_storage.open(bronze.file) as file:
        for batch in pq.ParquetFile(file).iter_batches(size):
            yield list(zip(*(column.to_pylist() for column in batch.columns), strict=True))


def _tsv(bronze: Bronze) -> Iterator[str]:
    header: list[tuple[str | None, ...]] = [tuple(_header(bronze))]
    for rows in chain([header], _batches(bronze, 5000)):
        text = io.StringIO()
        csv.writer(text, csv.excel_tab).writerows([neutralise(cell or "") for cell in row] for row in rows)
        yield text.getvalue()
