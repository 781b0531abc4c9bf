"""A table as rows of `value,concept,action,note,match`."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from kgportal.documents import Problem, ProblemsError
from kgportal.downloads import restore
from kgportal.errors import PortalError, did_you_mean
from kgportal.tabular import read_rows
from kgportal.text import clean
from mappings.models import Rule, Table
from mappings.tables.entries import Entry, entries_in
from vocabularies.lookup import find_concepts
from vocabularies.models import Concept, Vocabulary

COLUMNS = ("value", "concept", "action", "note", "match")

Row = tuple[int, dict[str, str]]


def vocabularies_of(table: Table) -> list[int]:
    """Where a bare code in a table is looked up: in what its properties allow, else everywhere."""
    properties = (
        [table.property_id] if table.property_id else table.fields.filter(active=True).values("property")
    )
    allowed = Vocabulary.objects.filter(properties__in=properties).distinct()
    return list((allowed or Vocabulary.objects.all()).values_list("id", flat=True))


def read_table(name: str, data: bytes, vocabularies: Collection[int]) -> list[Entry]:
    """The entries in a file. Raises with every wrong row at once."""
    rows = read_rows(name, data, expected=COLUMNS)
    header = [column.strip().casefold() for column in rows.header]
    problems = [f"The column '{column}' is missing." for column in COLUMNS[:2] if column not in header]
    problems += [
        f"Unknown column '{column}'.{did_you_mean(column, COLUMNS)}"
        for column in header
        if column and column not in COLUMNS
    ]
    if problems:
        raise ProblemsError(
            Problem((), f"{each} A table has {', '.join(COLUMNS)}.", name) for each in problems
        )
    return parse_rows(name, rows, vocabularies)


def parse_rows(name: str, rows: Iterable[Row], vocabularies: Collection[int]) -> list[Entry]:
    cells = [
        (number, {column: clean(restore(row.get(column) or "")) for column in COLUMNS})
        for number, row in rows
    ]
    concepts = find_concepts({row["concept"] for _, row in cells} - {""}, vocabularies)
    entries: dict[tuple[str, str], Entry] = {}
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
    for entry in sorted(
        entries_in(table).values(), key=lambda each: (each.position, each.lookup, each.match)
    ):
        for uri, note in entry.targets:
            yield entry.value, uri or "", "map" if uri else "ignore", note, entry.match


def _entry(row: dict[str, str], concepts: dict[str, Concept | str]) -> Entry:
    action = _choice(row, "action", Rule.Action.values, Rule.Action.MAP)
    match = _choice(row, "match", Rule.Match.values, Rule.Match.KEY)
    if action == Rule.Action.IGNORE:
        if row["concept"]:
            raise PortalError(f"'{row['value']}' is to be ignored, yet has a concept. Keep one of the two.")
        return Entry.of(row["value"], match, [], row["note"])
    if not row["concept"]:
        raise PortalError(f"'{row['value']}' has no concept. Give one, or set its action to ignore.")
    concept = concepts[row["concept"]]
    if isinstance(concept, str):
        raise PortalError(concept)
    return Entry.of(row["value"], match, [concept.uri], row["note"])


def _choice(row: dict[str, str], column: str, choices: list[str], default: str) -> str:
    chosen = row[column].casefold() or str(default)
    if chosen not in choices:
        raise PortalError(f"The {column} '{row[column]}' is none of {', '.join(choices)}.")
    return chosen


def _joined(earlier: Entry, entry: Entry) -> Entry:
    if bool(earlier.concepts) != bool(entry.concepts):
        raise PortalError(f"'{entry.value}' is both mapped and ignored.")
    known = {uri for uri, _ in earlier.targets}
    return replace(
        earlier, targets=(*earlier.targets, *(row for row in entry.targets if row[0] not in known))
    )
