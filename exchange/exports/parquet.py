"""Parquet: all nodes and all edges with their properties as JSON, and a file for each type with a struct."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from exchange.exports.context import ExportContext
from exchange.exports.graph_batches import EDGES, NODES, GraphBatch, write_behind
from exchange.exports.tables import batches
from exchange.exports.typed_buffer import Piece, TypedBuffer, typed_buffer

_ENCODED = ("label", "relation")
_OPTIONS = {"use_dictionary": [*_ENCODED, "to"], "write_statistics": ["id", "from"], "store_schema": False}
"""Only those columns repeat, and only these are sorted. Readers see plain text, not Arrow's dictionaries."""


def write(folder: Path, context: ExportContext) -> None:
    with (
        typed_buffer(folder, context) as buffer,
        ParquetWriter(folder / "nodes.parquet", _encoded(NODES), **_OPTIONS) as nodes,
        ParquetWriter(folder / "edges.parquet", _encoded(EDGES), **_OPTIONS) as edges,
    ):

        def append_whole(batch: GraphBatch) -> None:
            (nodes if batch.kind == "nodes" else edges).write_table(batch.completed())

        write_behind(
            batches(context), buffer.add, append_whole, then=partial(_write_by_type, folder, buffer, context)
        )


def _write_by_type(folder: Path, buffer: TypedBuffer, context: ExportContext) -> None:
    largest_first = sorted(buffer.partitions(), key=buffer.size, reverse=True)
    paths = [folder / each.kind / f"{each.stem}.parquet" for each in largest_first]
    tables = [map(_with_struct, buffer.pieces(each)) for each in largest_first]
    with ThreadPoolExecutor(2) as pool:
        for _ in pool.map(_write, paths, tables):
            context.tick("Writing the files by type")


def _encoded(schema: pa.Schema) -> pa.Schema:
    encoded = pa.dictionary(pa.int32(), pa.string())
    return pa.schema(each.with_type(encoded) if each.name in _ENCODED else each for each in schema)


def _with_struct(piece: Piece) -> pa.Table:
    rows = piece.rows
    fields = {column.name: column.typed(lists) for column, lists in piece.values.items()}
    # Parquet has no struct without fields.
    struct = pa.StructArray.from_arrays(fields.values(), list(fields)) if fields else pa.nulls(len(rows))
    return rows.add_column(rows.num_columns - ("key" in rows.column_names), "properties", struct)


def _write(path: Path, tables: Iterator[pa.Table]) -> None:
    path.parent.mkdir(exist_ok=True)
    first = next(tables)
    with ParquetWriter(path, first.schema, **_OPTIONS) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
