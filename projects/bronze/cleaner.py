"""From batches of rows to the cleaned table."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.fetchers.base import Fetched
from ingest.mapped_input import MappedInput
from ingest.mapper.columns import BatchColumns
from ingest.mapper.output import Mapped
from ingest.mapper.series import Texts, arrow, joined, texts
from ingest.recipe import Recipe
from ingest.runs.columns import MOST_COLUMNS
from kgportal.errors import PortalError
from kgportal.files.names import UniqueNames
from kgportal.formats.tables.layout import column_key

TEXT = pa.large_string()
SEPARATOR = "|"


class Cleaned(NamedTuple):
    table: pa.Table
    filtered: int
    duplicates: int


def clean(recipe: Recipe, fetched: Fetched, tick: Callable[[], None]) -> Cleaned:
    """The distinct rows that give a node or an edge, sorted. Each begins with the ids that it gives."""
    entries = [name for name, node in recipe.spec.nodes.items() if not node.for_each]
    # Keyed so that one column is one, however the files of a table spell its header.
    titles = {f"id:{name}": f"{name} id" for name in entries}
    parts, source = [pa.table({key: pa.array([], TEXT) for key in titles})], MappedInput(recipe, fetched)
    for batch in source.batches(lambda note: tick(), every_column=True):
        tick()
        parts.append(_rows(batch, source.map(batch).mapped, titles))
    whole = pa.concat_tables(parts, promote_options="default")
    parts.clear()
    size, keys = len(whole), whole.column_names
    order = _distinct_order(whole)
    # Column by column, so that memory never holds the table twice.
    columns = dict(zip(keys, whole.columns, strict=True))
    del whole
    for key in keys:
        columns[key] = columns[key].take(order)
    names = UniqueNames()
    table = pa.table(list(columns.values()), [names.new(snake_case(titles[key])) for key in keys])
    return Cleaned(table, source.rows - size, size - len(order))


def snake_case(name: str) -> str:
    name = re.sub(r"\*\[local-name\(\)='([^']+)'\]", r"\1", name)
    name = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", name)
    return re.sub(r"[\W_]+", "_", name).strip("_").lower() or "value"


def _rows(columns: BatchColumns, mapped: Mapped, titles: dict[str, str]) -> pa.Table:
    batch, size = columns.batch, mapped.size
    cells = {
        key: _cells(texts(arrow(part.ids), part.rows), size)
        for part in mapped.nodes
        if (key := f"id:{part.entry}") in titles
    }
    for name in batch.records.filled():
        key = f"column:{column_key(name) if batch.records.tabular else name}"
        titles.setdefault(key, name)
        if len(titles) > MOST_COLUMNS:
            raise PortalError(f"The rows have over {MOST_COLUMNS:,} columns, too many for one table.")
        cells[key] = _cells(columns.get(name), size)
    return pa.table(cells).filter(mapped.used_rows()) if cells else pa.table({})


def _cells(values: Texts, size: int) -> pa.Array:
    return arrow(joined(values, SEPARATOR).reindex(range(size))).cast(TEXT)


def _distinct_order(table: pa.Table) -> pa.Array:
    """The positions of the distinct rows, sorted."""
    if not len(table):
        return pa.array([], pa.uint64())
    order = pc.sort_indices(table, [(key, "ascending") for key in table.column_names])
    repeats = np.arange(1, len(order))
    for column in table.columns:
        if len(repeats):
            here, above = (column.take(order.take(each)).fill_null("") for each in (repeats, repeats - 1))
            repeats = repeats[pc.equal(here, above).to_numpy()]
    return order.take(np.delete(np.arange(len(order)), repeats))
