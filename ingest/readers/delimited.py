"""CSV and TSV.

Arrow parses each block of the file that is entirely regular. It neither numbers rows nor minds an
unclosed quote, so any other block goes row by row through `kgportal.tabular`, which defines the result.
"""

import io
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ingest.readers.base import Batch, Reader, Reading, Remark, batch_of
from ingest.readers.tables import TEXT, Table, TableBuilder, noting_total
from kgportal.tabular.decoding import open_text
from kgportal.tabular.delimited import SAMPLE_CHARACTERS, Dialect, find_dialect, split_rows
from kgportal.tabular.layout import Layout, Row

BLOCK_CHARACTERS = 1 << 20
_LINES_TO_CLOSE_A_QUOTE = 1000


class DelimitedReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        return noting_total(self._read(name, stream))

    def _read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        spec = self.spec
        with open_text(stream, spec.encoding) as text:
            if text.encoding == "windows-1252" and not spec.encoding:
                yield Remark(name, None, "Read as Windows-1252. If accents look wrong, set read.encoding.")
            start = text.tell()
            dialect = find_dialect(
                f"{name}.tsv" if spec.format == "tsv" else name,
                text.read(SAMPLE_CHARACTERS),
                self.expected,
                delimiter=spec.delimiter,
                quote=None if spec.quote == "none" else spec.quote or '"',
            )
            text.seek(start)
            table = TableBuilder(name, split_rows(text, dialect), self.expected, spec.header_row)
            yield from table.start()
            while block := _next_block(text, dialect):
                if batch := _parse_regular(block, dialect, table):
                    table.next_row += len(batch.records)
                    yield batch
                else:
                    yield from table.batches(_split_block(block, text, dialect, table.next_row))


def _next_block(text: TextIO, dialect: Dialect) -> str:
    """Whole lines, which end outside a quoted cell if the file is regular."""
    lines = [text.read(BLOCK_CHARACTERS) + text.readline()]
    if quote := dialect.quote:
        quotes = lines[0].count(quote)
        while quotes % 2 and len(lines) < _LINES_TO_CLOSE_A_QUOTE and (line := text.readline()):
            lines.append(line)
            quotes += line.count(quote)
    return "".join(lines)


def _split_block(block: str, text: TextIO, dialect: Dialect, first: int) -> Iterator[Row]:
    """The rows that start in the block; the last may go on in `text`."""
    lines = io.StringIO(block)
    for row in split_rows(chain(lines, text), dialect, first):
        yield row
        if lines.tell() == len(block):
            return


def _parse_regular(block: str, dialect: Dialect, table: TableBuilder) -> Batch | None:
    if "\0" in block or "\ufeff" in block or not dialect.delimiter.isascii():
        return None
    data = block.encode(errors="replace")
    if not pc.match_substring_regex(pa.scalar(data, pa.large_binary()), _grammar(dialect)).as_py():
        return None
    layout = table.layout
    names = [str(index) for index in range(len(layout.names))]
    try:
        parsed = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    cells = [column.combine_chunks() for column in parsed.columns]
    if _has_rows_to_skip(cells, layout):
        return None
    return batch_of(Table(layout.names, cells), table.file, np.arange(len(parsed)) + table.next_row)


def _grammar(dialect: Dialect) -> str:
    """RFC 4180, without the leading spaces that Arrow would keep and the csv module drops."""
    d = f"\\x{ord(dialect.delimiter):02x}"
    q = dialect.quote or ""
    cell = f"[^ {d}\\n{q}][^{d}\\n]*" + (f"|{q}(?:[^{q}]|{q}{q})*{q}" if q else "")
    return f"\\A(?:{cell})?(?:[{d}\\n](?:{cell})?)*\\z"


def _has_rows_to_skip(cells: list[pa.Array], layout: Layout) -> bool:
    """Whether some row may be blank, or the header again."""
    suspects = pa.array(np.arange(len(cells[0])))
    for column, name in zip(cells, layout.cells, strict=True):
        texts = pc.utf8_lower(pc.utf8_trim_whitespace(column.take(suspects)))
        suspects = suspects.filter(pc.is_in(texts, pa.array(["", name.strip().lower()], TEXT)))
        if not len(suspects):
            return False
    return True
