"""`nodes.csv`, `edges.csv` and a file for each type. They are for machines, and hold values unaltered."""

import csv
import io
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from exchange.exports.context import ExportContext
from exchange.exports.graph_batches import SCHEMAS, GraphBatch, write_behind
from exchange.exports.manifest import new_digest
from exchange.exports.tables import batches


def write(folder: Path, context: ExportContext) -> None:
    def append(path: Path, rows: pa.Table) -> None:
        if path not in context.digests:
            start_csv(path, rows.column_names)
            context.digests[path] = new_digest()
            context.digests[path].update(path.read_bytes())
        append_csv(path, rows, context.digests[path])

    def append_whole(batch: GraphBatch) -> None:
        append(folder / f"{batch.kind}.csv", batch.completed())

    def append_pieces(batch: GraphBatch) -> None:
        for partition, piece in batch.pieces():
            append(folder / partition.kind / f"{partition.stem}.csv", partition.completed(piece))

    for kind, schema in SCHEMAS.items():
        append(folder / f"{kind}.csv", schema.empty_table())
    write_behind(batches(context, shown=False), append_whole, append_pieces)


def start_csv(path: Path, header: Iterable[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerow(header)


def append_csv(path: Path, rows: pa.Table, digest: blake2b | None = None) -> None:
    """Text is always quoted, and a missing value is an empty cell."""
    with _Appending(path, digest) as file:
        pyarrow.csv.write_csv(rows, file, pyarrow.csv.WriteOptions(include_header=False, batch_size=8192))


class _Appending(io.BufferedWriter):
    """It hashes what it writes while that is still in the processor's cache."""

    def __init__(self, path: Path, digest: blake2b | None) -> None:
        super().__init__(io.FileIO(path, "a"))
        self._digest = digest

    def write(self, data: Any) -> int:
        if self._digest:
            self._digest.update(data)
        return super().write(data)
