"""A cleaned table's Parquet file. It is named by its inputs, so runs and pipeline steps share it."""

import csv
import io
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from hashlib import blake2b
from typing import TypedDict

from django.core.files import File
from django.core.files.storage import default_storage

from ingest.fetchers.base import Fetched
from ingest.recipe import Recipe
from kgportal.files import stored_files
from kgportal.formats.formulas import neutralise
from projects.models.bronze import Bronze

ROOT = "bronze"
Cells = tuple[str | None, ...]


class TableFile(TypedDict):
    """The fields of the same names in `Bronze`."""

    file: str
    rows: int
    filtered: int
    duplicates: int


def find(source_id: int, recipe_digest: str, fetched: Fetched) -> TableFile | None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    name = _name(source_id, recipe_digest, fetched)
    # Parquet's footer comes last, so a file that a crash has cut short is not found.
    with suppress(FileNotFoundError, pa.ArrowInvalid), default_storage.open(name) as file:
        footer = pq.read_metadata(file)
        filtered, duplicates = (int(footer.metadata[key]) for key in (b"filtered", b"duplicates"))
        return TableFile(file=name, rows=footer.num_rows, filtered=filtered, duplicates=duplicates)
    return None


def make(source_id: int, recipe: Recipe, fetched: Fetched, tick: Callable[[str], None]) -> TableFile:
    import pyarrow.parquet as pq

    from projects.bronze.cleaner import clean

    table, filtered, duplicates = clean(recipe, fetched, lambda: tick("Cleaning"))
    table = table.replace_schema_metadata({"filtered": str(filtered), "duplicates": str(duplicates)})
    name = _name(source_id, recipe.digest, fetched)
    with tempfile.TemporaryFile() as file:
        pq.write_table(table, file, row_group_size=20_000, compression="zstd")
        default_storage.delete(name)
        name = default_storage.save(name, File(file))
    return TableFile(file=name, rows=len(table), filtered=filtered, duplicates=duplicates)


def delete_unused(source_id: int, keep: str = "") -> None:
    """Delete the files that pipeline steps have made for a source, and that no run shows."""
    prefix = f"{ROOT}/{source_id}-"
    used = {keep, *Bronze.objects.filter(file__startswith=prefix).values_list("file", flat=True)}
    for name in stored_files(f"{ROOT}/"):
        if name.startswith(prefix) and name not in used:
            default_storage.delete(name)


def preview(name: str, rows: int) -> tuple[list[str | None], list[Cells]]:
    """The names of the columns, and the first rows."""
    batches = _batches(name, rows)
    return list(next(batches)[0]), next(batches, [])


def as_tsv(name: str) -> Iterator[str]:
    for rows in _batches(name, 5000):
        text = io.StringIO()
        csv.writer(text, csv.excel_tab).writerows([neutralise(cell or "") for cell in row] for row in rows)
        yield text.getvalue()


def _name(source_id: int, recipe_digest: str, fetched: Fetched) -> str:
    inputs = json.dumps([recipe_digest, [asdict(file) for file in fetched.files]])
    return f"{ROOT}/{source_id}-{blake2b(inputs.encode(), digest_size=16).hexdigest()}.parquet"


def _batches(name: str, size: int) -> Iterator[list[Cells]]:
    """The header on its own, then the rows."""
    import pyarrow.parquet as pq

    with default_storage.open(name) as file:
        table = pq.ParquetFile(file)
        yield [tuple(table.schema_arrow.names)]
        for batch in table.iter_batches(size):
            yield list(zip(*(column.to_pylist() for column in batch.columns), strict=True))
