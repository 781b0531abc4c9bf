"""A table as rows of `value,concept,action,note,match,replacement`."""

import csv
import io
import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.documents import Problem, ProblemsError
from kgportal.formats.formulas import restore
from kgportal.formats.tables import Headings, column_key, read_rows
from kgportal.formats.tables.delimited import HIDDEN_CELLS, Dialect, hides_cells
from kgportal.formats.text import decode
from kgportal.text import clean
from mappings.history.table_entries import TableEntry
from mappings.models import Rule, Table
from mappings.resolution.table_scope import fields_of
from vocabularies.lookup import find_concepts
from vocabularies.models import Concept, Vocabulary

COLUMNS = ("value", "concept", "action", "note", "match", "replacement")
VERSION = "version"
"""A further column of a download, which says what version of the table it shows."""
VERSION_PATTERN = re.compile(r"v(\d{1,9})-[0-9a-f]{8}")

_SHEET_COLUMNS = {"keyword to map": "value", "map to": "concept", "comment": "note"}
"""As the SSH Open Marketplace's curators head their sheet, in which the concept `delete` means ignore."""

Row = tuple[int, dict[str, str]]


class TableFile(NamedTuple):
    entries: list[TableEntry]
    versions: set[str]
    """What its column `version` holds."""
    remarks: list[str]
    """The table reader's warnings, to be shown before the file is applied."""


def vocabularies_of(table: Table) -> list[int]:
    """Where a bare code in a table is looked up: in what its properties allow, else everywhere."""
    properties = (
        [table.property_id]
        if table.property_id
        else fields_of(table).filter(active=True).values_list("property", flat=True)
    )
    allowed = Vocabulary.objects.filter(properties__in=properties).distinct()
    return list((allowed or Vocabulary.objects.all()).values_list("id", flat=True))


def read_table_file(
    name: str,
    data: bytes,
    vocabularies: Collection[int],
    *,
    pasted: bool = False,
    encoding: str | None = None,
) -> TableFile:
    """Raises with every wrong row at once. Pasted cells need no header."""
    remarks: list[str] = []
    if not pasted or (rows := _headless(name, data)) is None:
        rows, remarks = _headed(name, data, None if pasted else encoding)
    versions = {clean(row.get(VERSION) or "") for _, row in rows}
    return TableFile(parse_rows(name, rows, vocabularies), versions, remarks)


def _is_table(columns: set[Hashable]) -> bool:
    usual = "value" in columns and bool(columns & {"concept", "replacement"})
    return usual or {"keyword to map", "map to"} <= columns


def _headed(name: str, data: bytes, encoding: str | None) -> tuple[list[Row], list[str]]:
    headings = Headings((*COLUMNS, VERSION, *_SHEET_COLUMNS), enough=_is_table)
    rows = read_rows(name, data, expected=headings, encoding=encoding)
    header = [column_key(column) for column in rows.header]
    if {"keyword to map", "map to"} <= set(header):
        return [
            (number, _from_sheet(row) if row["keyword to map"] or not row.get("value") else row)
            for number, row in rows
        ], rows.remarks
    required = ("value", "replacement" if "replacement" in header else "concept")
    problems = [f"The column '{column}' is missing." for column in required if column not in header]
    problems += [
        f"Unknown column '{column}'.{did_you_mean(column, COLUMNS)}"
        for column in header
        if column and column not in (*COLUMNS, VERSION)
    ]
    if problems:
        raise ProblemsError(
            Problem((), f"{each} A table has {', '.join(COLUMNS[:5])}.", name) for each in problems
        )
    return rows.rows, rows.remarks


def parse_rows(name: str, rows: Iterable[Row], vocabularies: Collection[int]) -> list[TableEntry]:
    cells = [
        (number, {column: clean(restore(row.get(column) or "")) for column in COLUMNS})
        for number, row in rows
    ]
    concepts = find_concepts({row["concept"] for _, row in cells} - {""}, vocabularies)
    entries: dict[tuple[str, str], TableEntry] = {}
    problems = []
    patterns = 0
    for number, row in cells:
        try:
            entry = _entry(row, concepts)
            if earlier := entries.get((entry.match, entry.lookup)):
                entry = _joined(earlier, entry)
            elif entry.match == Rule.Match.PATTERN:
                entry = replace(entry, position=(patterns := patterns + 1))
            entries[entry.match, entry.lookup] = entry
        except PortalError as error:
            problems.append(Problem((), str(error), f"{name}, row {number}"))
    if problems:
        raise ProblemsError(problems)
    return list(entries.values())


def table_rows(table: Table) -> Iterator[tuple[str, ...]]:
    """A table's rows, in an order that edits do not disturb."""
    order = ("position", "lookup", "match", "id")
    rows = table.rules.values_list(*order, "value", "concept__uri", *COLUMNS[2:4], "replacement")
    for _, _, match, _, value, uri, action, note, replacement in sorted(rows):
        yield value, uri or "", action, note, match, replacement


def _headless(name: str, data: bytes) -> list[Row] | None:
    """Rows whose cells are in the order of the columns; None if there is a header."""
    text = decode(data, setting=None)
    # Spreadsheets put tabs between cells; people who type use the others.
    delimiter = next((each for each in "\t;" if each in text), ",")
    try:
        rows = list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, strict=True))
    except csv.Error as error:
        raise PortalError(f"{name}: The quotation marks do not pair up ({error}).") from None
    if any(len({*map(column_key, cells)} & {*COLUMNS, *_SHEET_COLUMNS}) > 1 for cells in rows[:10]):
        return None
    filled = [(number, cells) for number, cells in enumerate(rows, 1) if "".join(cells).strip()]
    named = []
    for number, cells in filled:
        if hides_cells(cells, len(cells), Dialect(delimiter)):
            raise PortalError(f"{name}, row {number}: {HIDDEN_CELLS}")
        # Rows that were copied from a download end in its version, with or without a replacement before it.
        version = cells.pop() if len(cells) > 5 and VERSION_PATTERN.fullmatch(cells[-1].strip()) else ""
        if "".join(cells[len(COLUMNS) :]).strip():
            raise PortalError(f"{name}, row {number}: There are more cells than {', '.join(COLUMNS)}.")
        named.append((number, dict(zip(COLUMNS, cells, strict=False)) | {VERSION: version}))
    return named


def _from_sheet(row: dict[str, str]) -> dict[str, str]:
    cells = {column: row.get(heading, "") for heading, column in _SHEET_COLUMNS.items()}
    return cells | {"concept": "", "action": "ignore"} if column_key(cells["concept"]) == "delete" else cells


def _entry(row: dict[str, str], concepts: dict[str, Concept | str]) -> TableEntry:
    value, replacement = row["value"], row["replacement"]
    action = _choice(
        row, "action", Rule.Action.values, Rule.Action.REPLACE if replacement else Rule.Action.MAP
    )
    match = _choice(row, "match", Rule.Match.values, Rule.Match.KEY)
    if not value:
        raise PortalError("A rule needs a value.")
    if action != Rule.Action.MAP and row["concept"]:
        raise PortalError(f"'{value}' is to be {action}d, yet has a concept. Keep one of the two.")
    if action != Rule.Action.REPLACE and replacement:
        raise PortalError(f"'{value}' has a replacement, yet its action is {action}. Keep one of the two.")
    if action == Rule.Action.REPLACE and not replacement:
        raise PortalError(f"'{value}' has no replacement. Give one, or set its action to ignore.")
    if action != Rule.Action.MAP:
        return TableEntry.of(value, match, [], row["note"], replacement=replacement)
    if not row["concept"]:
        raise PortalError(f"'{value}' has no concept. Give one, or set its action to ignore.")
    concept = concepts[row["concept"]]
    if isinstance(concept, str):
        raise PortalError(concept)
    return TableEntry.of(value, match, [concept.uri], row["note"])


def _choice(row: dict[str, str], column: str, choices: list[str], default: str) -> str:
    chosen = row[column].casefold() or str(default)
    if chosen not in choices:
        raise PortalError(f"The {column} '{row[column]}' is none of {', '.join(choices)}.")
    return chosen


def _joined(earlier: TableEntry, entry: TableEntry) -> TableEntry:
    if earlier.replacement != entry.replacement:
        raise PortalError(f"'{entry.value}' has a replacement, and another row says something else of it.")
    if bool(earlier.concepts) != bool(entry.concepts):
        raise PortalError(f"'{entry.value}' is both mapped and ignored.")
    known = {uri for uri, _ in earlier.targets}
    return replace(
        earlier, targets=(*earlier.targets, *(row for row in entry.targets if row[0] not in known))
    )
