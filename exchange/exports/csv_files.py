"""`nodes.csv`, `edges.csv` and a file for each type. They are for machines, and hold values unaltered."""

import csv
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from exchange.exports.context import ExportContext
from exchange.exports.tables import SCHEMAS, GraphBatch, batches, write_behind


def write(folder: Path, context: ExportContext) -> None:
    for kind, schema in SCHEMAS.items():
        start_csv(folder / f"{kind}.csv", schema.names)

    def append_whole(batch: GraphBatch) -> None:
        append_csv(folder / f"{batch.kind}.csv", batch.completed())

    def append_pieces(batch: GraphBatch) -> None:
        for partition, piece in batch.pieces():
            rows = partition.completed(piece)
            path = folder / partition.kind / f"{partition.stem}.csv"
            if not path.exists():
                start_csv(path, rows.column_names)
            append_csv(path, rows)

    write_behind(batches(context, shown=False), append_whole, append_pieces)


def start_csv(path: Path, header: Iterable[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerow(header)


def append_csv(path: Path, rows: pa.Table) -> None:
    """Text is always quoted, and a missing value is an empty cell."""
    with path.open("ab") as file:
        pyarrow.csv.write_csv(rows, file, pyarrow.csv.WriteOptions(include_header=False, batch_size=8192))
