"""Parquet."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from ingest.readers.base import BATCH_SIZE, Reader, Reading, Records, batch_of
from ingest.readers.objects import Objects
from ingest.readers.tables import TEXT, Table
from kgportal.errors import PortalError
from kgportal.tabular.decoding import storable
from kgportal.tabular.layout import column_key
from kgportal.tabular.workbooks import cell_text


class NestedTable(Objects):
    """Rows with lists or structures in them, which JMESPath reaches into."""

    def _find(self, column: str) -> tuple[list[int], list[Any]] | None:
        names = {column_key(name): name for name in self._items[0]} if self._items else {}
        return super()._find(names.get(column_key(column), column))


class ParquetReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        try:
            file = ParquetFile(stream)
            if not file.metadata.num_rows:
                yield batch_of(Table.from_rows(file.schema_arrow.names, []), name, [])
            first = 1
            for batch in file.iter_batches(BATCH_SIZE, use_threads=False):
                yield batch_of(self._records(batch), name, range(first, first + len(batch)))
                first += len(batch)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise PortalError(f"The file is not Parquet, or is damaged ({error}).") from error

    def _records(self, batch: pa.RecordBatch) -> Records:
        if any(pa.types.is_nested(field.type) for field in batch.schema):
            return NestedTable([self._plain(row) for row in batch.to_pylist(maps_as_pydicts="lossy")])
        return Table([storable(name) for name in batch.schema.names], [self._texts(c) for c in batch.columns])

    def _texts(self, column: pa.Array) -> pa.Array:
        if column.type in (pa.string(), TEXT) or pa.types.is_integer(column.type):
            return pc.replace_substring(column.cast(TEXT).fill_null(""), "\0", "")
        if pa.types.is_float32(column.type):
            # By way of its shortest spelling, or 0.1 would become 0.100000001490116.
            column = column.cast(TEXT).cast(pa.float64())
        return pa.array([self._plain(value) or "" for value in column.to_pylist()], TEXT)

    def _plain(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {cell_text(key): self._plain(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._plain(item) for item in value]
        if isinstance(value, bytes):
            value = value.decode(errors="backslashreplace")
        return cell_text(value, self.spec.decimal, digits=None) or None
