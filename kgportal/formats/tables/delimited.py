"""Text whose cells are parted by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

from kgportal.formats.errors import PlaceError
from kgportal.formats.tables.layout import SAMPLE_ROWS, Headings, Row, find_layout, is_blank
from kgportal.formats.text import storable

SAMPLE_CHARACTERS = 1 << 18
HIDDEN_CELLS = (
    "A quote opens a cell that seems to take in other cells or rows, up to the next quote. "
    "If both are plain text, double them and put their cells in quotes."
)
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_COMMENTS = re.compile(r"\A(?:#+ .*\n)+")

# The default, 128 KiB, is less than a full text. Some limit must stay, to stop at an unclosed quote.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 26))


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str | None = '"'
    padded: bool = False
    """Whether a space follows each delimiter."""


class QuoteError(PlaceError):
    """Its cause lacks the remedy, which depends on the settings that the caller has."""


def find_dialect(
    name: str, sample: str, headings: Headings, *, delimiter: str | None = None, quote: str | None = '"'
) -> Dialect:
    """The dialect of a file that starts with `sample`."""
    if delimiter:
        return _dialect(sample, delimiter, quote)
    if declared := _DECLARED.match(sample):
        return _dialect(sample[declared.end() :], declared[1], quote)
    usual = "\t" if name.lower().endswith((".tsv", ".tab")) else ","
    # csv.Sniffer gives up on a title or a ragged row. CleverCSV splits a lone column of lists, such as `a|b`.
    marks = [mark for mark in dict.fromkeys(usual + "\t;,|") if mark == usual or mark in sample]
    sample = _COMMENTS.sub("", sample) or sample
    dialects = [_dialect(sample, mark, quote) for mark in marks]
    return max(dialects, key=lambda dialect: _merit(sample, dialect, headings))


def _dialect(sample: str, delimiter: str, quote: str | None) -> Dialect:
    lines = islice((line for line in io.StringIO(sample) if delimiter in line), 3)
    start = "".join(lines)
    return Dialect(delimiter, quote, 0 < start.count(delimiter) == start.count(f"{delimiter} "))


def _merit(sample: str, dialect: Dialect, headings: Headings) -> tuple[float, ...]:
    """The expected names in the header, the shares of rows that fit it loosely and exactly, and its width."""
    split = enumerate(islice(_reader(io.StringIO(sample), dialect, strict=False), SAMPLE_ROWS), 1)
    rows = [(number, cells) for number, cells in split if not is_blank(cells)]
    layout = find_layout(rows, headings)
    if layout is None:
        return (0,)
    named, width = len(headings.among(layout.cells)), len(layout.cells)
    sizes = [len(cells) for number, cells in rows if number >= layout.row]
    # Under a lone name, bars more often part the values of one column than the cells of a titled table.
    # So do semicolons before a space.
    parts_lists = dialect.delimiter == "|" or sample.count(dialect.delimiter) == sample.count("; ")
    lists = layout.row > 1 and parts_lists and (width < 3 or sizes.count(width) < len(sizes))
    if width == 1 or lists:
        return (named,)
    fitting = sum(1 < size <= width + layout.trailing for size in sizes)
    # If all else is equal: a column's name has a comma more often than a semicolon or a tab.
    return named, fitting / len(rows), sizes.count(width) / len(rows), width, dialect.delimiter in "\t;"


def split_rows(lines: Iterable[str], dialect: Dialect, first: int = 1) -> Iterator[Row]:
    """Every row, blank ones included. Takes no line before it needs it."""
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            # Files that were joined keep their byte order marks.
            taken.append(storable(line if taken else line.removeprefix("\ufeff")))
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
                raise QuoteError(
                    f"row {number}",
                    "A quote opens a cell and does not close at its end. Close it, and double each quote "
                    "inside.",
                ) from error
        yield number, [] if number == 1 and _DECLARED.match(taken[0]) else cells


def hides_cells(cells: Sequence[str], width: int, dialect: Dialect) -> bool:
    """Whether two stray quotes, such as ditto or inch marks, may have made one cell of several.

    That is so if most of the quoted lines would fit the table, or all would end equally early. A delimiter
    before a space is prose, unless the whole file is written so.
    """
    for index, cell in enumerate(cells):
        if dialect.delimiter not in cell or not dialect.quote or dialect.quote in cell:
            continue
        if dialect.delimiter == "\t" or (dialect.padded and "\n" in cell):
            parts = [line.count(dialect.delimiter) + 1 for line in cell.split("\n")]
        elif "\n" in cell:
            tight = re.compile(f"{re.escape(dialect.delimiter)}(?! )")
            parts = [len(tight.findall(line)) + 1 for line in cell.split("\n")]
        else:
            continue
        parts[0] += index
        parts[-1] += len(cells) - index - 1
        lines = len(parts) - cell.count("\n\n")
        end_early = lines > 2 and len(set(parts)) == 1 and len(cells) < width
        if parts[-1] > 1 and (end_early or parts.count(width) >= max(min(2, lines), lines / 2)):
            return True
    return False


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
