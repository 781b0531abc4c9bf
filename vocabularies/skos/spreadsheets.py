"""Reading a spreadsheet that has a row for each concept."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from kgportal.errors import PortalError
from kgportal.formats.tables import Headings, Rows, column_key, read_rows
from kgportal.text import clean, key_of, spelling_of
from kgportal.wording import counted
from vocabularies.skos import sheet_cells
from vocabularies.skos.checks import abridged
from vocabularies.skos.codes import stand_in_label
from vocabularies.skos.data import (
    MAX_INDEXED_BYTES,
    ConceptData,
    Scheme,
    best_text,
    code_of,
    indexable,
    is_uri,
)
from vocabularies.skos.sheet_cells import (
    BROADER,
    DEPRECATED,
    IS_CANDIDATE,
    OWN,
    SHOWN,
    STATUS,
    URI,
    USES,
    VERSION,
    YES,
    Cells,
    Slot,
    slot_of,
    with_cells,
)
from vocabularies.skos.sheet_stamps import Stamp
from vocabularies.skos.statuses import is_retiring_status, may_retire

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_REFERENCES = {
    BROADER: "the broader concept",
    ("related", ""): "the related concept",
    ("isReplacedBy", ""): "the replacement",
}
_YES = re.compile(r"true|yes|y|1|x|ja|oui|s[iíì]|wahr|vrai|deprecated|retired|obsolete|\d{4}(-\d\d){0,2}")
_NO = re.compile(r"|false|no|n|0|-|nein|nee|non|falsch|faux")


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    cells: Cells
    """Without the empty ones."""
    uri: str = ""
    """As the sheet gives it."""
    stamp: Stamp | None = None


@dataclass(frozen=True)
class Sheet:
    name: str
    slots: set[Slot]
    """What its columns say about a concept."""
    rows: list[Row]
    warnings: list[str]
    exported: bool
    """Whether it began as an export."""
    faults: dict[int, PortalError] = field(default_factory=dict)
    """The first fault that was found in each bad row, by its number."""

    def place(self, row: Row) -> str:
        return f"{self.name}, row {row.number}"

    @contextmanager
    def checking(self, row: Row) -> Iterator[None]:
        """An error ends the block and is kept, so that one try names every bad row."""
        try:
            yield
        except PortalError as error:
            self.faults.setdefault(row.number, type(error)(f"{self.place(row)}: {error}"))

    def refuse_if_faulty(self) -> None:
        if errors := [self.faults[number] for number in sorted(self.faults)]:
            raise type(errors[0])("\n".join(abridged(list(map(str, errors)), "bad rows")))


def read_spreadsheet(name: str, data: bytes, namespace: str, *, encoding: str | None = None) -> Scheme:
    return scheme_in(read_sheet(name, data, encoding), namespace)


def scheme_in(sheet: Sheet, namespace: str) -> Scheme:
    rows, warnings = by_uri(sheet, namespace, {})
    sheet.refuse_if_faulty()
    concepts = {uri: with_cells(ConceptData(uri, ""), row.cells) for uri, row in rows.items()}
    return Scheme(concepts=concepts, warnings=warnings)


def read_sheet(name: str, data: bytes, encoding: str | None = None) -> Sheet:
    table = read_rows(name, data, expected=Headings(meaning=slot_of, enough=_has_labels), encoding=encoding)
    warnings, columns = table.remarks, defaultdict(list)
    for heading in table.header:
        if slot := slot_of(heading):
            columns[slot].append(column_key(heading))
        else:
            warnings.append(f"The column '{heading}' was left out.{_unread_flag(heading, table)}")
    if not _has_labels(columns):
        raise PortalError(f"{name}: no column is headed 'label'. Put that word above the labels.")
    exported = not columns.keys().isdisjoint(OWN)
    if not table.rows and not exported:
        raise PortalError(f"{name}: there is no row below the header.")
    slots = {DEPRECATED if slot == STATUS else slot for slot in columns} - {URI, SHOWN, USES, VERSION}
    sheet = Sheet(name, slots, [_row(number, cells, columns) for number, cells in table], warnings, exported)
    for row in sheet.rows:
        with sheet.checking(row):
            _read_flags(row.cells)
    return sheet


def by_uri(
    sheet: Sheet, namespace: str, known: Mapping[str, ConceptData]
) -> tuple[dict[str, Row], list[str]]:
    """The rows, with URIs in place of the codes and labels by which they name others; and the warnings.

    A row with no URI is the `known` concept with its code or label. Failing that, it gets one in `namespace`.
    The caller ends with `sheet.refuse_if_faulty()`.
    """
    present = _Names(
        {uri: sheet_cells.cells_of(each) for uri, each in known.items()} if _names_any(sheet) else {}
    )
    rows: dict[str, Row] = {}
    for row in sheet.rows:
        # A bad row stays, or each row that names it would count as bad too.
        uri = f"urn:kgportal:row:{row.number}"
        with sheet.checking(row):
            uri = _uri(row, namespace, present)
        if (first := rows.setdefault(uri, row)).cells != row.cells:
            with sheet.checking(row):
                raise PortalError(
                    f"'{_label(row.cells) or uri}' is the same concept as row {first.number}, "
                    "but the rows differ. Merge them, or give each a code of its own."
                )
    names, warnings = _Names({uri: row.cells for uri, row in rows.items()}), list(sheet.warnings)
    for uri, row in rows.items():
        for slot in _REFERENCES.keys() & row.cells.keys():
            if row.stamp and row.stamp.had(slot, row.cells[slot]):
                continue
            targets = set()
            for text in row.cells[slot]:
                found = {text} if text in rows or text in known else names.named(text) or present.named(text)
                if len(found := found or ({text} if is_uri(text) else set())) != 1:
                    cause = "fits several rows; give its code" if found else "is no row's code or label"
                    message = f"{sheet.place(row)}: {_REFERENCES[slot]} '{text}' {cause}."
                    # In a sheet from elsewhere, a column such as `related` may mean anything.
                    if slot == BROADER or sheet.exported:
                        sheet.faults.setdefault(row.number, PortalError(message))
                    else:
                        warnings.append(message)
                else:
                    targets |= found
            rows[uri] = row = replace(row, cells=row.cells | {slot: sorted(targets)})
    return rows, warnings


class _Names:
    """Finds concepts by code, else by label."""

    def __init__(self, concepts: Mapping[str, Cells]) -> None:
        self.by_code: dict[str, set[str]] = defaultdict(set)
        self.by_label: dict[str, set[str]] = defaultdict(set)
        for uri, cells in concepts.items():
            for code in cells.get(("notation", "")) or [code_of(uri)]:
                self.by_code[code].add(uri)
            for (name, _), labels in cells.items():
                if name == "prefLabel" and DEPRECATED not in cells:
                    self.by_label[key_of(labels[0])].add(uri)
        # Where no concept in use has the label: those without one, and then deprecated ones.
        for deprecated in (False, True):
            others = defaultdict(set)
            for uri, cells in concepts.items():
                if (DEPRECATED in cells) == deprecated:
                    others[key_of(_label(cells) or stand_in_label(uri))].add(uri)
            self.by_label = others | self.by_label

    def named(self, text: str) -> set[str]:
        return self.by_code.get(text) or self.by_label.get(key_of(text)) or set()


def _names_any(sheet: Sheet) -> bool:
    """Whether a row may name a concept in another way than by its URI."""
    return any(
        not row.stamp or not all(row.stamp.had(slot, row.cells.get(slot, [])) for slot in _REFERENCES)
        for row in sheet.rows
    )


def _has_labels(slots: Iterable[Any]) -> bool:
    return any(name == "prefLabel" for name, _ in slots)


def _unread_flag(heading: str, table: Rows) -> str:
    """What to add if the publisher may have retired concepts by this column."""
    key = column_key(heading)
    flagged = [
        (number, text) for number, cells in table if (text := clean(cells[key])) and may_retire(key, text)
    ]
    if not flagged:
        return ""
    number, text = flagged[0]
    return (
        f" It may mark {counted(len(flagged), 'concept')} as retired, such as row {number} ('{text[:80]}'). "
        "Values still match them. To retire a concept, put yes in a column headed 'deprecated'."
    )


def _row(number: int, given: dict[str, str], columns: Mapping[Slot, list[str]]) -> Row:
    cells = {
        slot: sheet_cells.read(slot, texts)
        for slot, keys in columns.items()
        if any(texts := [given[key] for key in keys])
    }
    uri, version, *_ = (min(cells.pop(slot, ()), default="") for slot in (URI, VERSION, SHOWN, USES))
    return Row(number, {slot: texts for slot, texts in cells.items() if texts}, uri, Stamp.read(version, uri))


def _read_flags(cells: Cells) -> None:
    """Leaves `YES` or no cell for each."""
    statuses = cells.pop(STATUS, ())
    for slot in (DEPRECATED, IS_CANDIDATE):
        flag = min(cells.pop(slot, ()), default="")
        if _YES.fullmatch(flag.lower()):
            cells[slot] = YES
        elif not _NO.fullmatch(flag.lower()):
            what = "deprecated" if slot == DEPRECATED else "a candidate"
            raise PortalError(f"'{flag}' does not tell whether it is {what}. Write yes or no.")
    if any(map(is_retiring_status, statuses)):
        cells[DEPRECATED] = YES


def _label(cells: Cells) -> str:
    return best_text({language: texts for (name, language), texts in cells.items() if name == "prefLabel"})


def _uri(row: Row, namespace: str, present: _Names) -> str:
    if not (uri := row.uri):
        if not (label := _label(row.cells)):
            raise PortalError("the label is empty.")
        code = min(row.cells.get(("notation", ""), ()), default="")
        found = present.by_code.get(code, ()) if code else present.by_label.get(key_of(label), ())
        if len(found) > 1:
            raise PortalError(f"'{code or label}' fits several concepts. Give the URI of one.")
        # A candidate's URI has no slash after the namespace, so the two can never collide.
        made = f"{namespace}concept/{quote(code or spelling_of(label).replace(' ', '-'), safe='')}"
        uri = min(found, default=made)
    if not row.stamp and not is_uri(uri):
        raise PortalError(f"'{uri}' is not a URI.")
    if not indexable(uri):
        raise PortalError(f"the concept's URI would be longer than {MAX_INDEXED_BYTES:,} bytes.")
    return uri
