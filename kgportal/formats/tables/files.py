"""The one table reader: from a file's bytes to the tables in it, with warnings about how they were read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO, TextIO

from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError
from kgportal.formats.tables.cells import reference
from kgportal.formats.tables.delimited import SAMPLE_CHARACTERS, Dialect, QuoteError, find_dialect, split_rows
from kgportal.formats.tables.layout import Headings, Layout, Row
from kgportal.formats.tables.scanner import Note, Scanner
from kgportal.formats.tables.workbooks import Workbook
from kgportal.formats.text import (
    SOURCE_SETTING,
    WINDOWS_1252,
    encoding_advice,
    open_text,
    sample_words,
    table_encoding,
)

EVERY_SHEET = "*"
"""No sheet can have this name."""


@dataclass(frozen=True)
class Options:
    """A source's `read` settings. Other callers offer only the encoding."""

    headings: Headings = field(default_factory=Headings)
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    encoding_setting: str | None = SOURCE_SETTING


@dataclass(frozen=True)
class TextTable:
    text: TextIO
    dialect: Dialect
    scanner: Scanner
    notes: list[Note]


def encoding_for(stream: BinaryIO, named: str | None, setting: str | None) -> tuple[str, list[Note]]:
    """A table's encoding, with a note if that is a guess: its bytes fit other code pages just as well."""
    encoding = named or table_encoding(stream)
    if named or encoding != WINDOWS_1252:
        return encoding, []
    words = ", ".join(f"'{word}'" for word in sample_words(stream, encoding)) or "no-break spaces"
    advice = encoding_advice(setting)
    reason = f"The file is not Unicode, and was read as Windows-1252, which gives {words}. Is that wrong? "
    return encoding, [Note(None, reason + advice)]


@contextmanager
def text_table(name: str, stream: BinaryIO, options: Options) -> Iterator[TextTable]:
    setting = options.encoding_setting
    encoding, notes = encoding_for(stream, options.encoding, setting)
    with open_text(stream, encoding, setting=setting) as text:
        start, sample = text.tell(), text.read(SAMPLE_CHARACTERS)
        if sample[:200].count("\0") * 4 > len(sample[:200]):
            cause = "The file is not text, or is UTF-16 without a byte order mark."
            raise PortalError(f"{cause} {encoding_advice(setting)}")
        quote = None if options.quote == "none" else options.quote or '"'
        dialect = find_dialect(name, sample, options.headings, delimiter=options.delimiter, quote=quote)

        def rows() -> Iterator[Row]:
            text.seek(start)
            return split_rows(text, dialect)

        # A program that quotes the header's names leaves no stray quotes.
        is_meant = options.quote or (
            sample.startswith('"') and f'"{dialect.delimiter}"' in sample.split("\n")[0]
        )
        scanner = Scanner(rows, options.headings, options.header_row, doubted=None if is_meant else dialect)
        try:
            yield TextTable(text, dialect, scanner, notes)
        except QuoteError as error:
            if setting != SOURCE_SETTING:
                raise
            place, cause = error.args
            advice = (
                """Or set read.quote: to 'none' if quotes are plain text here, to '"' if they are meant."""
            )
            raise PlaceError(place, f"{cause} {advice}") from error


@dataclass(frozen=True)
class SheetTable:
    name: str
    scanner: Scanner
    notes: list[Note]


def choose_sheets(book: Workbook, options: Options) -> tuple[list[str], list[Note]]:
    """The sheets to read: the named one, else every visible one that has the columns."""
    if options.sheet and options.sheet != EVERY_SHEET:
        return [book.named(options.sheet)], []
    layouts = book.layouts(options.headings, options.header_row)
    if not layouts:
        return [], []
    chosen = book.in_file_order(_sheets_with_columns(book, layouts, options))
    skipped = [
        repr(name) + " (hidden)" * (not book.is_visible(name)) for name in layouts if name not in chosen
    ]
    if len(layouts) == 1:
        return chosen, []
    names = ", ".join(map(repr, chosen))
    reason = f"Sheet {names} was read" if len(chosen) == 1 else f"Sheets {names} were read"
    reason += f", and not {', '.join(skipped)}." if skipped else "."
    choice = " read.sheet chooses another." if options.encoding_setting == SOURCE_SETTING else ""
    return chosen, [Note(None, reason + choice)]


def _sheets_with_columns(book: Workbook, layouts: dict[str, Layout], options: Options) -> list[str]:
    headings = options.headings
    fitting = [name for name, layout in layouts.items() if headings.suffice(layout.cells)]
    fitting = [name for name in fitting if book.is_visible(name)] or fitting[:1]
    if fitting and options.sheet == EVERY_SHEET:
        return fitting
    best = (fitting or list(layouts))[0]
    columns = layouts[best].columns
    if fitting and headings.enough:
        # A list of contributors has the column Name too, but beside columns that are unknown here.
        return [
            name for name in fitting if layouts[name].columns & columns or headings.cover(layouts[name].cells)
        ]
    alike = [
        name
        for name, layout in layouts.items()
        if name == best or (book.is_visible(name) and columns and layout.columns == columns)
    ]
    # Sheets of people and of books may both have an id and a name.
    if other := next((name for name in fitting if name not in alike), None):
        raise PortalError(
            f"The sheets '{best}' and '{other}' both have the mapped columns, but differ in others. "
            f"Set read.sheet to one of them, or to '{EVERY_SHEET}' for every sheet that has the columns."
        )
    return alike


def sheet_table(book: Workbook, name: str, options: Options) -> SheetTable:
    sheet, notes = book.sheet(name), []
    if cells := sheet.valueless:
        cause = "Cells with an error such as #N/A, or a formula never calculated, read as empty"
        places = ", ".join(reference(*cell) for cell in cells[:10])
        notes.append(Note(None, f"{cause}: {places} ({len(cells):,} in sheet '{name}')."))
    rows = partial(book.rows, name, options.decimal)
    return SheetTable(name, Scanner(rows, options.headings, options.header_row, sheet), notes)


@contextmanager
def naming_sheet(name: str | None) -> Iterator[None]:
    """For a workbook of which several sheets are read."""
    try:
        yield
    except PlaceError as error:
        if name is None:
            raise
        place, cause = error.args
        raise PlaceError(f"{place} of sheet '{name}'", cause) from error
