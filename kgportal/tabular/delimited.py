"""Text whose cells are parted by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice

from kgportal.errors import PortalError
from kgportal.tabular.decoding import ENCODING_ADVICE, storable
from kgportal.tabular.errors import PlaceError
from kgportal.tabular.layout import SAMPLE_ROWS, Row, count_expected, find_layout, is_blank

SAMPLE_CHARACTERS = 1 << 18
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)

# The default, 128 KiB, is less than a full text. Some limit must stay, to stop at an unclosed quote.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 26))


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str | None = '"'


def find_dialect(
    name: str,
    sample: str,
    expected: Collection[str] = (),
    *,
    delimiter: str | None = None,
    quote: str | None = '"',
) -> Dialect:
    """The dialect of a file that starts with `sample`."""
    if sample[:200].count("\0") * 4 > len(sample[:200]):
        raise PortalError(f"The file is not text, or is UTF-16 without a byte order mark. {ENCODING_ADVICE}")
    if delimiter:
        return Dialect(delimiter, quote)
    if declared := _DECLARED.match(sample):
        return Dialect(declared[1], quote)
    usual = "\t" if name.lower().endswith((".tsv", ".tab")) else ","
    # csv.Sniffer is misled by titles and decimal commas, and cannot use the expected names.
    dialects = [
        Dialect(mark, quote) for mark in dict.fromkeys(usual + "\t;,|") if mark == usual or mark in sample
    ]
    return max(dialects, key=lambda dialect: _merit(sample, dialect, expected))


def _merit(sample: str, dialect: Dialect, expected: Collection[str]) -> tuple[int, int, int, int]:
    rows = list(enumerate(islice(_reader(io.StringIO(sample), dialect, strict=False), SAMPLE_ROWS), 1))
    layout = find_layout(rows, expected)
    if layout is None:
        return 0, 0, 0, 0
    named, width = count_expected(layout.cells, expected), len(layout.cells)
    sizes = [len(cells) for number, cells in rows if number >= layout.row and not is_blank(cells)]
    # Under a lone name, bars more often part the values of one column than the cells of a titled table.
    lists = layout.row > 1 and dialect.delimiter == "|" and (width < 3 or sizes.count(width) < len(sizes))
    if width == 1 or lists:
        return named, 0, 0, 0
    return named, sum(1 < size <= width + layout.trailing for size in sizes), sizes.count(width), width


def split_rows(lines: Iterable[str], dialect: Dialect, first: int = 1) -> Iterator[Row]:
    """Every row, blank ones included. Takes no line before it needs it."""
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(storable(line))
            yield taken[-1]

    reader = _reader(noted(), dialect, strict=True)
    for number in count(first):
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells = _split_loosely("".join(taken), dialect)
            if not cells:
                raise PlaceError(
                    f"row {number}",
                    "A quote opens a cell and does not close at its end. Close it, and double each quote "
                    "inside; or set read.quote to 'none' if quotes are plain text in this file.",
                ) from error
        yield number, [] if number == 1 and _DECLARED.match(taken[0]) else cells


def _reader(lines: Iterable[str], dialect: Dialect, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quotechar=dialect.quote,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        skipinitialspace=dialect.delimiter != " ",
        strict=strict,
    )


def _split_loosely(text: str, dialect: Dialect) -> list[str]:
    """A row with spaces after a closing quote, or a cell such as `"Hamlet" revisited`; else nothing."""
    quote = dialect.quote or ""
    d, q = re.escape(dialect.delimiter), re.escape(quote)
    # Tab-separated files often quote nothing. Elsewhere, quotes at both ends mean badly escaped ones inside.
    ending = "" if dialect.delimiter == "\t" else f"(?<!{q})"
    quoted = f"{q}((?:[^{q}]|{q}{q})*+){q} *"
    quotation = f"(?:{q}[^{q}\t\n]*{q}[^{q}{d}\n]*+)++{ending}"
    cell = re.compile(f" *+(?:{quoted}|({quotation}|(?!{q})[^{d}\n]*))({d}|\n?\\Z)")
    cells, position = [], 0
    while found := cell.match(text, position):
        cells.append(found[2] if found[1] is None else found[1].replace(quote * 2, quote))
        if found[3] != dialect.delimiter:
            return cells
        position = found.end()
    return []
