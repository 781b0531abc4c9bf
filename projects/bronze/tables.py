"""Making a run's cleaned table once, and reading it back."""

import csv
import io
import logging
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import chain

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import HttpResponseBase
from django.utils import timezone

from ingest.models import Run
from kgportal.errors import PortalError
from kgportal.web.downloads import download, neutralise
from projects.models.bronze import Bronze

logger = logging.getLogger(__name__)

ROOT = "bronze"
FORMATS = ("parquet", "tsv")
AT_ONCE = 1 << 20
"""From files of up to this many bytes, a request makes the table itself."""
PATIENCE = timedelta(minutes=10)
"""How long before a worker is asked again, since the broker may have lost the task."""


def ensure(run: Run) -> Bronze:
    """The cleaned table of a succeeded or held run, made now if there is none. Raises `PortalError`."""
    run = _reading_run(run)
    bronze = Bronze.objects.get_or_create(run=run)[0]
    if _is_stored(bronze):
        return bronze
    try:
        _make(bronze, run)
    except Exception as error:
        bronze.file, bronze.error = "", str(error) or type(error).__name__
        raise
    finally:
        bronze.save()
    return bronze


def ask_for(run: Run, *, again: bool = False) -> Bronze:
    """The table as it stands: made, failed, or left to a worker. A failed one is tried only `again`."""
    run = _reading_run(run)
    bronze, new = Bronze.objects.get_or_create(run=run)
    if _is_stored(bronze) or (bronze.error and not again):
        return bronze
    if run.fetched and sum(file.size for file in run.fetched.files) <= AT_ONCE:
        with suppress(PortalError):
            ensure(run)
        bronze.refresh_from_db()
    elif new or bronze.file or bronze.error or bronze.asked < timezone.now() - PATIENCE:
        bronze.file, bronze.error, bronze.asked = "", "", timezone.now()
        bronze.save()
        transaction.on_commit(partial(_dispatch, bronze))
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


def _make(bronze: Bronze, run: Run) -> None:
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
        bronze.file = default_storage.save(f"{ROOT}/run-{run.pk}.parquet", File(file))
    bronze.rows, bronze.filtered, bronze.duplicates = len(cleaned.table), cleaned.filtered, cleaned.duplicates
    bronze.error = ""


def _dispatch(bronze: Bronze) -> None:
    from ingest.runs.tasks import make_bronze

    try:
        make_bronze.apply_async([bronze.run_id], retry=False)
    except Exception:  # Each transport has errors of its own.
        logger.exception("%s could not be sent to the broker.", bronze)
        bronze.error = "The broker cannot be reached, so no worker can make the table."
        bronze.save()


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
