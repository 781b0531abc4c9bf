import pyarrow as pa


def in_one_piece(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Arrow's `combine_chunks` copies even a single chunk."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
