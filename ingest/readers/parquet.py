"""Parquet."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from ingest.readers.base import Reader, Reading, Records, Remark, batch_of
from ingest.readers.objects import Numeral, Objects
from ingest.readers.parquet_sizes import PackedFile, in_parts
from ingest.readers.tables import TEXT, Table
from kgportal.errors import PortalError
from kgportal.formats.archives import MAX_UNPACKED_BYTES
from kgportal.formats.tables.cells import cell_text
from kgportal.formats.tables.layout import column_key
from kgportal.formats.text import storable

_WHOLE_ROW = re.compile(r"(^|[(,\[\s|:])\s*[@*]\s*($|[),.\]|}])")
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
        packed = PackedFile(stream)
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
            for batch in in_parts(whole):
                records = self._objects(batch) if is_nested else self._table(batch, unread)
                yield batch_of(records, name, range(first, first + len(batch)))
                first += len(batch)

    def _chosen(self, packed: PackedFile) -> list[str]:
        """The mapped columns, which must be within the limit, and any others that are wanted and fit."""
        names = list(dict.fromkeys(packed.file.schema_arrow.names))
        mapped = [name for name in names if any(_reaches(path, name) for path in self.expected)]
        # Some column is needed to count the rows by.
        chosen, room = set(mapped or names[:1]), MAX_UNPACKED_BYTES
        wanted = [name for name in names if self.every_column or name in chosen]
        if sum(map(packed.upper_bound, wanted)) <= room:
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


def _reaches(path: str, column: str) -> bool:
    """Whether a mapping's column, which may be a JMESPath, can have to do with the file's."""
    key = re.escape(column_key(column))
    return bool(re.search(rf"(?<!\w){key}(?!\w)", column_key(path)) or _WHOLE_ROW.search(path))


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
