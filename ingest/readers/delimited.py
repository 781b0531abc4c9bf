"""CSV and TSV.

Arrow parses each block of the file that is entirely regular. It neither numbers rows nor minds an
unclosed quote, so any other block goes row by row through the table reader, which defines the result.
"""

import io
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, TextIO

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ingest.readers.base import Reader, Reading, batch_of
from ingest.readers.tables import TEXT, Table, options_of, readings_of
from kgportal.columnar.arrays import in_one_piece
from kgportal.errors import PortalError
from kgportal.formats.tables.annotations import FOOTNOTE_START, is_footnote
from kgportal.formats.tables.delimited import Dialect, hides_cells, split_rows
from kgportal.formats.tables.files import text_table
from kgportal.formats.tables.layout import Row, is_blank
from kgportal.formats.tables.scanner import Scanner
from kgportal.formats.tables.totals import looks_like_total

BLOCK_CHARACTERS = 1 << 22
"""Each takes some dozens of calls to Arrow, after any of which its thread may wait for the interpreter."""
_LINES_TO_CLOSE_A_QUOTE = 1000


class DelimitedReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        with text_table(
            f"{name}.tsv" if self.spec.format == "tsv" else name, stream, options_of(self)
        ) as table:
            text, dialect, scanner = table.text, table.dialect, table.scanner
            yield from readings_of(name, chain(table.notes, scanner.start(scanner.rows())))
            if not scanner.layout.cells:
                raise PortalError("The file is empty: it has not even a header.")
            while block := _next_block(text, dialect):
                names, first = scanner.layout.names, scanner.next_row
                if cells := _parse_regular(block, dialect, scanner):
                    scanner.next_row += len(cells[0])
                    yield batch_of(Table(names, cells), name, np.arange(first, scanner.next_row))
                else:
                    yield from readings_of(
                        name, scanner.scan(_split_block(block, text, dialect, first)), names
                    )
            yield from readings_of(name, scanner.finish(), scanner.layout.names)


def _next_block(text: TextIO, dialect: Dialect) -> str:
    """Whole lines, which end outside a quoted cell if the file is regular."""
    lines = [text.read(BLOCK_CHARACTERS) + text.readline()]
    if (quote := dialect.quote) and quote in lines[0]:  # Looking is far quicker than counting.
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


def _parse_regular(block: str, dialect: Dialect, scanner: Scanner) -> list[pa.Array] | None:
    """The block's columns, if it holds only data: no blank line, repeated header or total."""
    if scanner.is_waiting or "\0" in block or "\ufeff" in block or not dialect.delimiter.isascii():
        return None
    data, quoted = block.encode(errors="replace"), bool(dialect.quote and dialect.quote in block)
    if quoted and not pc.match_substring_regex(pa.scalar(data, pa.large_binary()), _grammar(dialect)).as_py():
        return None
    names = [str(index) for index in range(len(scanner.layout.names))]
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
    cells = list(map(in_one_piece, parsed.columns))
    # Without quotes, that is all that the grammar forbids.
    if not quoted and any(pc.any(pc.starts_with(column, " ")).as_py() for column in cells):
        return None
    return cells if _is_plain_data(cells, scanner, quoted) else None


def _grammar(dialect: Dialect) -> str:
    """RFC 4180, without the leading spaces that Arrow would keep and the csv module drops."""
    d = f"\\x{ord(dialect.delimiter):02x}"
    q = dialect.quote or ""
    cell = f"[^ {d}\\n{q}][^{d}\\n]*" + (f"|{q}(?:[^{q}]|{q}{q})*{q}" if q else "")
    return f"\\A(?:{cell})?(?:[{d}\\n](?:{cell})?)*\\z"


def _is_plain_data(cells: list[pa.Array], scanner: Scanner, quoted: bool) -> bool:
    """Whether the scanner would give every row as it is. Only the few rows that may not be are looked at."""
    layout, size = scanner.layout, len(cells[0])
    spellings = pa.array(sorted(layout.spellings), TEXT)
    longest = 4 * max(map(len, layout.spellings), default=0)  # In bytes, of which a letter takes up to four.
    names, filled, suspect = np.zeros(size, dtype=int), np.zeros(size, dtype=bool), np.zeros(size, dtype=bool)
    for column in cells:
        texts = pc.utf8_trim_whitespace(column)
        lengths = pc.binary_length(texts).to_numpy()
        short = np.flatnonzero(lengths <= longest)
        names[short] += _mask(pc.is_in(pc.utf8_lower(texts.take(short)), spellings))
        filled |= lengths > 0
        if scanner.doubted and quoted:
            is_tab = scanner.doubted.delimiter == "\t"
            suspect |= _mask(pc.match_substring(column, "\t" if is_tab else "\n"))
    suspect |= _mask(pc.match_substring_regex(cells[0], FOOTNOTE_START))
    rows = np.flatnonzero(suspect | ~filled | (names >= layout.fewest_echoes))
    picked = zip(*(column.take(np.append(rows, size - 1)).to_pylist() for column in cells), strict=True)
    *suspects, last = picked
    return not looks_like_total(last) and not any(
        is_blank(row)
        or is_footnote(row, after_gap=False)
        or layout.is_repeated_by(row)
        or layout.is_echoed_by(row)
        or (scanner.doubted and hides_cells(row, len(cells), scanner.doubted))
        for row in suspects
    )


def _mask(flags: pa.Array) -> npt.NDArray[np.bool_]:
    return flags.to_numpy(zero_copy_only=False)
