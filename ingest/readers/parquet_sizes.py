"""How large a Parquet file's columns are once they are unpacked.

A file can hold a long text once and name it in every row, so texts are kept packed until their size is known.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from ingest.readers.base import BATCH_SIZE

_BATCH_BYTES = 64 << 20
_BYTES_PER_VALUE = 8
_ROWS_TO_MEASURE = 64
"""At a time, in a column whose texts are stored as changes to the one before, and so cannot stay packed."""


class PackedFile:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.file = ParquetFile(stream)
        groups = map(self.file.metadata.row_group, range(self.file.num_row_groups))
        self._chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        texts = [chunk for chunk in self._chunks if chunk.physical_type == "BYTE_ARRAY"]
        self._deltas = {c.path_in_schema for c in texts if any("DELTA" in each for each in c.encodings)}
        listed = {c.path_in_schema for c in texts if any("DICTIONARY" in each for each in c.encodings)}
        self._in_dictionaries = listed - self._deltas
        self._widths = {column.path: column.length for column in self.file.schema}
        self._short: set[str] = set()
        """The columns that are read unpacked, which is much faster, since all their texts are short."""

    def upper_bound(self, name: str) -> float:
        """The most that a column can unpack to, as far as that is quickly told."""
        chunks = self._chunks_of(name)
        if {chunk.path_in_schema for chunk in chunks} & (self._in_dictionaries - {name} | self._deltas):
            return math.inf
        if name not in self._in_dictionaries:
            return self._stated(name)
        longest = 0
        # The first row of a group comes with all of its dictionary.
        file = self._opened({name})
        for group in range(file.num_row_groups):
            for batch in islice(file.iter_batches(1, [group], [name], use_threads=False), 1):
                texts = batch.column(0)
                if not pa.types.is_dictionary(texts.type) or (texts.null_count and not len(texts.dictionary)):
                    return math.inf
                longest = max(longest, pc.max(pc.binary_length(texts.dictionary)).as_py() or 0)
        if longest * BATCH_SIZE <= _BATCH_BYTES:
            self._short.add(name)
        return self._stated(name) + longest * self.file.metadata.num_rows

    def size_of(self, name: str, limit: int) -> int:
        """What a column unpacks to. It stops counting beyond the limit."""
        size, paths = self._stated(name), {chunk.path_in_schema for chunk in self._chunks_of(name)}
        if size > limit or not paths & (self._in_dictionaries | self._deltas):
            return size
        measured = 0
        for batch in self.batches([name], _ROWS_TO_MEASURE if paths & self._deltas else BATCH_SIZE):
            measured += sum(map(_size, batch.columns))
            if measured > limit:
                break
        return max(size, measured)

    def batches(self, columns: list[str], size: int = BATCH_SIZE) -> Iterator[pa.RecordBatch]:
        file = self._opened(self._in_dictionaries - self._short)
        # Each group of rows has dictionaries of its own, which Arrow cannot join inside a list.
        for group in range(file.num_row_groups):
            yield from file.iter_batches(size, [group], columns, use_threads=False)

    def _opened(self, packed: set[str]) -> ParquetFile:
        return ParquetFile(self._stream, metadata=self.file.metadata, read_dictionary=sorted(packed))

    def _chunks_of(self, name: str) -> list[Any]:
        return [chunk for chunk in self._chunks if f"{chunk.path_in_schema}.".startswith(f"{name}.")]

    def _stated(self, name: str) -> int:
        """A column's size by the file's own figures, in which a text that is repeated counts once."""
        return sum(
            max(
                chunk.total_uncompressed_size,
                chunk.num_values * max(self._widths[chunk.path_in_schema], _BYTES_PER_VALUE),
            )
            for chunk in self._chunks_of(name)
        )


def _size(values: pa.Array) -> int:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    if pa.types.is_struct(kind):
        return sum(map(_size, values.flatten()))
    if pa.types.is_map(kind):
        first, last = values.offsets[0].as_py(), values.offsets[-1].as_py()
        return _size(values.values.slice(first, last - first))
    return _size(values.flatten()) if pa.types.is_nested(kind) else int(values.nbytes)


def in_parts(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    if len(batch) == 1 or sum(map(_size, batch.columns)) <= _BATCH_BYTES:
        yield batch
    else:
        yield from in_parts(batch.slice(0, len(batch) // 2))
        yield from in_parts(batch.slice(len(batch) // 2))
