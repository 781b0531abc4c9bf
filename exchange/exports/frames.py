"""The graph as two pandas frames, with a column for each property."""

import pandas as pd
import pyarrow as pa

from exchange.exports.context import ExportContext
from exchange.exports.graph_batches import EDGES, NODES
from exchange.exports.safe_names import renamed
from exchange.exports.tables import batches
from exchange.exports.typed_buffer import TypedBuffer, typed_buffer
from kgportal.files.names import UniqueNames
from kgportal.snapshots import snapshot
from mappings.models import NAME

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def frames(*, candidates: bool = True) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Nodes by id; edges by start, end and relation."""
    context = ExportContext(candidates=candidates)
    with snapshot(), typed_buffer(None, context) as buffer:
        for batch in batches(context):
            buffer.add(batch)
        edges = EDGES.append(pa.field("key", pa.string())) if buffer.keyed else EDGES
        nodes = _frame(buffer, "nodes", NODES, ["id"])
        return nodes, _frame(buffer, "edges", edges, ["from", "to", "relation"])


def _frame(buffer: TypedBuffer, kind: str, schema: pa.Schema, order: list[str]) -> pd.DataFrame:
    fixed = schema.empty_table().drop_columns("properties")
    columns = dict.fromkeys(
        column for partition in buffer.partitions(kind) for column in buffer.columns(partition)
    )
    wanted = renamed((column.name for column in columns), "\0", fixed.column_names)
    # A declared property may share its name, but not its type, with one that concepts have.
    taken, names = UniqueNames(), {}
    for column in sorted(columns, key=lambda column: (column.name != NAME, column.name, column.kind)):
        names[column] = taken.new(wanted[column.name])
    tables = [pa.schema([*fixed.schema, *((name, each.type) for each, name in names.items())]).empty_table()]
    for partition in buffer.partitions(kind):
        for rows, values in buffer.pieces(partition):
            rows = rows.select(fixed.column_names).cast(fixed.schema)
            for column, lists in values.items():
                rows = rows.append_column(names[column], column.typed(lists))
            tables.append(rows)
    table = pa.concat_tables(tables, promote_options="default").sort_by(
        [(name, "ascending") for name in order]
    )
    frame = table.to_pandas(types_mapper=_NULLABLE.get, date_as_object=False)
    for column, name in names.items():
        if column.many:
            frame[name] = pd.Series(table[name].to_pylist(), dtype=object)
    return frame
