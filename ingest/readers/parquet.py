"""Parquet.

A file can hold a long text once and name it in every row, so texts are kept packed until their size is known.
"""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from ingest.readers.archives import MAX_UNPACKED_BYTES
from ingest.readers.base import BATCH_SIZE, Reader, Reading, Records, Remark, batch_of
from ingest.readers.objects import Numeral, Objects
from ingest.readers.tables import BATCH_BYTES, TEXT, Table
from kgportal.errors import PortalError
from kgportal.formats.tables.cells import cell_text
from kgportal.formats.tables.layout import column_key
from kgportal.formats.text import storable

_BYTES_PER_VALUE = 8
_ROWS_TO_MEASURE = 64
"""At a time, in a column whose texts are stored as changes to the one before, and so cannot stay packed."""
_WHOLE_RECORD = re.compile(r"(^|[(,\[\s|:])\s*[@*]\s*($|[),.\]|}])")
_FINITE = r"^-?[0-9]"


class ParquetReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        try:
            yield from self._read(name, stream)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            if isinstance(error, MemoryError):
                raise PortalError("There is not enough memory to unpack the file.") from error
            raise PortalError(f"The file is not Parquet, or is damaged ({error}).") from error

    def _read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        packed = _PackedFile(stream)
        names = packed.file.schema_arrow.names
        if not packed.file.metadata.num_rows:
            yield batch_of(Table.from_rows(names, []), name, [])
            return
        chosen = self._chosen(packed)
        if unread := [each for each in names if each not in chosen]:
            cause = "are too large to show" if self.every_column else "are not mapped"
            yield Remark(name, None, f"These columns {cause}, and were not read: {', '.join(unread)}.")
        is_nested = any(pa.types.is_nested(field.type) for field in packed.file.schema_arrow)
        first = 1
        for whole in packed.batches(chosen):
            for batch in _in_parts(whole):
                records = self._objects(batch) if is_nested else self._table(batch, unread)
                yield batch_of(records, name, range(first, first + len(batch)))
                first += len(batch)

    def _chosen(self, packed: "_PackedFile") -> list[str]:
        """The mapped columns, which must be within the limit, and any others that are wanted and fit."""
        names = list(dict.fromkeys(packed.file.schema_arrow.names))
        mapped = [name for name in names if any(_reaches(path, name) for path in self.expected)]
        # Some column is needed to count the rows by.
        chosen, room = set(mapped or names[:1]), MAX_UNPACKED_BYTES
        wanted = [name for name in names if self.every_column or name in chosen]
        if sum(map(packed.most_of, wanted)) <= room:
            return wanted
        for name in sorted(wanted, key=lambda name: name not in chosen):
            if (size := packed.size_of(name, room)) <= room:
                chosen.add(name)
                room -= size
            elif name in chosen:
                raise PortalError(
                    f"With the column '{name}', the file unpacks to more than the limit of "
                    f"{MAX_UNPACKED_BYTES:,} bytes. Leave the column out of the mapping, or split the file."
                )
        return [name for name in names if name in chosen]

    def _objects(self, batch: pa.RecordBatch) -> Records:
        return Objects([_plain(row) for row in batch.to_pylist(maps_as_pydicts="lossy")])

    def _table(self, batch: pa.RecordBatch, unread: Sequence[str]) -> Records:
        cells, numbers = [], {}
        for index, column in enumerate(batch.columns):
            if pa.types.is_dictionary(column.type):
                column = column.dictionary_decode()
            texts, kind = _texts(column), column.type
            if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
                numbers[index] = pc.if_else(pc.is_finite(column.cast(pa.float64(), safe=False)), texts, None)
                if self.spec.decimal == ",":
                    texts = pc.replace_substring(texts, ".", ",")
            cells.append(texts)
        return Table([storable(name) for name in batch.schema.names], cells, numbers, unread)


class _PackedFile:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.file = ParquetFile(stream)
        groups = map(self.file.metadata.row_group, range(self.file.num_row_groups))
        self._chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        texts = [chunk for chunk in self._chunks if chunk.physical_type == "BYTE_ARRAY"]
        self._deltas = {c.path_in_schema for c in texts if any("DELTA" in each for each in c.encodings)}
        listed = {c.path_in_schema for c in texts if any("DICTIONARY" in each for each in c.encodings)}
        self._listed = listed - self._deltas
        self._widths = {column.path: column.length for column in self.file.schema}
        self._short: set[str] = set()
        """The columns that are read unpacked, which is much faster, since all their texts are short."""

    def most_of(self, name: str) -> float:
        """The most that a column can unpack to, as far as that is quickly told."""
        chunks = self._chunks_of(name)
        if {chunk.path_in_schema for chunk in chunks} & (self._listed - {name} | self._deltas):
            return math.inf
        if name not in self._listed:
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
        if longest * BATCH_SIZE <= 2 * BATCH_BYTES:
            self._short.add(name)
        return self._stated(name) + longest * self.file.metadata.num_rows

    def size_of(self, name: str, limit: int) -> int:
        """What a column unpacks to. It stops counting beyond the limit."""
        size, paths = self._stated(name), {chunk.path_in_schema for chunk in self._chunks_of(name)}
        if size > limit or not paths & (self._listed | self._deltas):
            return size
        measured = 0
        for batch in self.batches([name], _ROWS_TO_MEASURE if paths & self._deltas else BATCH_SIZE):
            measured += sum(map(_size, batch.columns))
            if measured > limit:
                break
        return max(size, measured)

    def batches(self, columns: list[str], size: int = BATCH_SIZE) -> Iterator[pa.RecordBatch]:
        file = self._opened(self._listed - self._short)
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


def _reaches(path: str, column: str) -> bool:
    """Whether a mapping's column, which may be a JMESPath, can have to do with the file's."""
    key = re.escape(column_key(column))
    return bool(re.search(rf"(?<!\w){key}(?!\w)", column_key(path)) or _WHOLE_RECORD.search(path))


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


def _in_parts(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    if len(batch) == 1 or sum(map(_size, batch.columns)) <= 2 * BATCH_BYTES:
        yield batch
    else:
        yield from _in_parts(batch.slice(0, len(batch) // 2))
        yield from _in_parts(batch.slice(len(batch) // 2))


def _texts(column: pa.Array) -> pa.Array:
    if column.type in (pa.string(), TEXT) or pa.types.is_integer(column.type):
        return pc.replace_substring(column.cast(TEXT).fill_null(""), "\0", "")
    if pa.types.is_float32(column.type):
        # By way of its shortest spelling, or 0.1 would become 0.100000001490116.
        column = column.cast(TEXT).cast(pa.float64())
    return pa.array([_text(value) for value in column.to_pylist()], TEXT)


def _text(value: Any) -> str:
    return cell_text(
        value.decode(errors="backslashreplace") if isinstance(value, bytes) else value, digits=None
    )


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {_text(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    text = _text(value)
    if type(value) in (int, float, Decimal) and re.match(_FINITE, text):
        return Numeral(text)
    return text or None
