"""`nodes.csv`, `edges.csv` and a file for each type. They are for machines, and hold values unaltered."""

import csv
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from exchange.exports.context import Reading
from exchange.exports.tables import EDGES, NODES, batches
from kgportal.snapshots import snapshot


def write(folder: Path, reading: Reading) -> None:
    wholes = {"nodes": NODES.names, "edges": EDGES.names}
    for kind, header in wholes.items():
        start_csv(folder / f"{kind}.csv", header)
    for batch in batches(reading):
        append_csv(folder / f"{batch.kind}.csv", batch.rows.select(wholes[batch.kind]))
        for part, rows in batch.pieces():
            path = folder / part.kind / f"{part.stem}.csv"
            if not path.exists():
                start_csv(path, rows.column_names)
            append_csv(path, rows)


def write_csv(folder: Path) -> dict[str, int]:
    """The files alone, with no manifest. Gives the number of nodes and of edges."""
    with snapshot():
        write(folder, reading := Reading())
    return dict(reading.counts)


def start_csv(path: Path, header: Iterable[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerow(header)


def append_csv(path: Path, rows: pa.Table) -> None:
    """Text is always quoted, and a missing value is an empty cell."""
    with path.open("ab") as file:
        pyarrow.csv.write_csv(rows, file, pyarrow.csv.WriteOptions(include_header=False, batch_size=8192))
