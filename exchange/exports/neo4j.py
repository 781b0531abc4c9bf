"""Files for `neo4j-admin database import`, and `import.sh`, which calls it with the right options."""

import shlex
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from exchange.exports.context import ExportContext
from exchange.exports.csv_files import append_csv, start_csv
from exchange.exports.flat import Characters, property_names, unused
from exchange.exports.graph_batches import Partition
from exchange.exports.tables import batches
from exchange.exports.typed_buffer import TypedBuffer, typed_buffer

TYPES = {"integer": "long", "number": "double", "boolean": "boolean", "date": "date"}
NOT_IN_HEADERS = r"[(){}\x00-\x1f]"
"""Brackets would be read as an id space or as options."""
READ_BUFFER = 4 << 20

SCRIPT = """\
#!/bin/sh
# Usage: sh import.sh [DATABASE [OPTION...]]
# The database must be new, or stopped and replaced with --overwrite-destination=true.
set -e
cd "$(dirname "$0")"
database=${{1:-neo4j}}
[ $# -eq 0 ] || shift
exec neo4j-admin database import full "$database" \\
  {options} "$@"
"""


def write(folder: Path, context: ExportContext) -> None:
    with typed_buffer(folder, context) as buffer:
        for batch in batches(context):
            buffer.add(batch)
        characters = Characters(buffer)
        in_names = {
            each
            for partition in buffer.partitions()
            for name in (*partition.labels, partition.relation)
            for each in name
        }
        delimiter = unused(";|\x1f", characters.in_lists() | in_names)
        names = property_names(context, buffer, NOT_IN_HEADERS)
        options = [
            f"--array-delimiter={delimiter if delimiter in ';|' else f'U+{ord(delimiter):04X}'}",
            "--legacy-style-quoting=false",
        ]
        if (characters.anywhere() | in_names) & set("\n\r"):
            options.append("--multiline-fields=true")
        files, longest = [], 0
        for partition in buffer.partitions():
            path = folder / f"{partition.kind}_{partition.stem}.csv"
            longest = max(
                longest, _write_partition(path, buffer, partition, names[partition.kind], delimiter)
            )
            files.append(f"--{'nodes' if partition.kind == 'nodes' else 'relationships'}={path.name}")
    if not files:
        start_csv(folder / "nodes.csv", ["id:ID", ":LABEL"])
        files.append("--nodes=nodes.csv")
    if 2 * longest > READ_BUFFER:  # Each quote in a cell takes two characters.
        options.append(f"--read-buffer-size={2 * longest + READ_BUFFER}")
    script = SCRIPT.format(options=" \\\n  ".join(map(shlex.quote, options + files)))
    (folder / "import.sh").write_text(script, encoding="utf-8")


def _write_partition(
    path: Path, buffer: TypedBuffer, partition: Partition, names: dict[str, str], delimiter: str
) -> int:
    """Gives the most bytes that a row's values may take."""
    if partition.kind == "nodes":
        fixed, last, tag = {"id": "id:ID"}, ":LABEL", delimiter.join(partition.labels)
    else:
        fixed, last, tag = {"from": ":START_ID", "to": ":END_ID"}, ":TYPE", partition.relation
        fixed |= {"key": "key:string"} if partition in buffer.keyed else {}
    fields = [
        f"{names[column.name]}:{TYPES.get(column.kind, 'string')}{'[]' if column.many else ''}"
        for column in buffer.columns(partition)
    ]
    header = [*fixed.values(), *fields, last]
    start_csv(path, header)
    longest = 0
    for rows, values in buffer.pieces(partition):
        cells = [pc.binary_join(lists, delimiter) for lists in values.values()]
        longest = max(longest, sum(pc.max(pc.binary_length(each)).as_py() or 0 for each in cells))
        append_csv(
            path, pa.table([*rows.select(list(fixed)).columns, *cells, pa.repeat(tag, len(rows))], header)
        )
    return longest
