"""A sheet as a file for a spreadsheet, and reading the edited file back."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from django.http import HttpResponseBase

from curation.sheet import drafts
from curation.sheet.answers import RULE, concepts_named, digest, id_of
from curation.sheet.drafts import Mark, Marks, answer_of, is_ticked
from curation.sheet.entries import LABELLED, Entry, action_meant, entered
from curation.sheet.kinds import Answer, Option, Row, Sheet
from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.documents import Problem, ProblemsError
from kgportal.formats.formulas import restore
from kgportal.formats.tables import Headings, column_key, read_rows
from kgportal.models import User
from kgportal.text import clean
from kgportal.web.downloads import csv_download, xlsx_download
from kgportal.wording import counted

COLUMNS = {
    "apply": 7,
    "value": 44,
    "property": 14,
    "action": 10,
    "concepts": 50,
    "label": 20,
    "parts": 30,
    "record": 40,
    "confidence": 11,
    "reason": 50,
    "family": 24,
    "uses": 7,
    "id": 28,
}
"""With their widths."""
_ALSO = {"concept": "concepts", "part": "parts"}
_YES = {"x", "yes", "y", "1", "true", "ok", "✓", "✔", "ja", "oui", "wahr", "vrai"}
_NO = {"no", "n", "0", "false", "nein", "non", "falsch", "faux"}
_ID = re.compile(rf"([r{RULE}][0-9a-f]{{16}})(?:-([0-9a-f]{{8}}))?")
_LABELLED_LIST = re.compile(r"(?<=>)\s*[|;,\n]\s*")


def _options(sheet: Sheet) -> tuple[str, ...]:
    """The columns that hold the options of its answers."""
    return ("record",) if sheet.takes_records else ("concepts", "label", "parts")


def with_rules(
    sheet: Sheet, families: Mapping[str, Sequence[Row]], found: Sequence[Row], marks: Marks
) -> list[Row]:
    """The rows that were found, with each family's rule below its last one."""
    last = {row.family: row for row in found if row.family}
    listed = []
    for row in found:
        listed.append(row)
        if last.get(row.family) is row and (rule := drafts.rule_for(sheet, families[row.family], marks)):
            listed.append(replace(rule, reason="With an x in “apply”, values like these never wait again"))
    return listed


def sheet_download(sheet: Sheet, rows: Sequence[Row], marks: Marks, ending: str) -> HttpResponseBase:
    """With the curator's ticks and changes. A row's id ends in a digest that shows whether it was edited."""
    concepts = concepts_named(answer_of(row, marks) for row in rows)
    unused = set(get_args(Option)).difference(_options(sheet))
    columns = {name: width for name, width in COLUMNS.items() if name not in unused}

    def cells(row: Row) -> list[str | float | None]:
        answer = answer_of(row, marks)
        named = " | ".join(f"{concepts.get(uri, '')} <{uri}>".strip() for uri in answer.concepts)
        parts = ("\n" if "|" in "".join(answer.parts) else " | ").join(answer.parts)
        options = [answer.record] if sheet.takes_records else [named, answer.label, parts]
        subject, confidence = (
            (f"Rule: {row.subject}", None) if row.rule else (row.subject, round(row.confidence, 3))
        )
        return [
            *("x" * is_ticked(row, marks), subject, row.property, answer.action, *options),
            *(confidence, row.reason, row.family, row.uses),
            f"{id_of(row)}-{_version(answer.action, options)}",
        ]

    table = list(map(cells, rows))
    if omitted := sheet.omitted():
        # A row without a tick or an action says nothing when the file comes back.
        table.insert(0, [omitted if column == "value" else "" for column in columns])
    name = f"{'-'.join([sheet.name, *sheet.scope.values()])}.{ending}"
    if ending == "csv":
        return csv_download(name, list(columns), table)
    if ending != "xlsx":
        raise PortalError("A sheet downloads as csv or xlsx.")
    choices = {"apply": ["x", "no"], "action": list(sheet.action_named)}
    return xlsx_download(
        name, list(columns), table, title="Sheet", widths=list(columns.values()), choices=choices
    )


@dataclass
class SheetFile:
    entries: list[Entry]
    """Of the rows that are to be applied."""
    remarks: list[str]


def read_sheet_file(sheet: Sheet, name: str, data: bytes, encoding: str | None = None) -> SheetFile:
    """A row applies if it is ticked, or edited and not marked `no`. Without the column `apply`, all do."""
    table = read_rows(name, data, expected=Headings([*COLUMNS, *_ALSO], enough=_is_sheet), encoding=encoding)
    columns = {_ALSO.get(key, key) for key in map(column_key, table.header)}
    if not _is_sheet(set(columns)):
        raise PortalError(
            f"{name}: A sheet needs the column 'value' or 'id', and the column 'action' or 'concepts'."
        )
    entries, problems = [], []
    for number, given in table:
        cells = dict.fromkeys(COLUMNS, "") | {_ALSO.get(k, k): clean(restore(v)) for k, v in given.items()}
        try:
            if entry := _entry(sheet, f"{name}, row {number}", cells, "apply" not in columns):
                entries.append(entry)
        except PortalError as error:
            problems.append(Problem((), str(error), f"{name}, row {number}"))
    if problems:
        raise ProblemsError(problems[:50])
    if not entries:
        raise PortalError(
            f"{name}: No row is ticked or edited. Put an x in the column 'apply', or delete that column to "
            "apply every row."
        )
    remarks = table.remarks
    for column in sorted(columns - COLUMNS.keys() - {""}):
        remarks.append(f"{name}: The column '{column}' is not read.{did_you_mean(column, COLUMNS)}")
    if left := len(table) - len(entries):
        remarks.append(f"{name}: Not ticked, and so left as they are: {counted(left, 'row')}.")
    return SheetFile(entries, remarks)


def draft_of_file(sheet: Sheet) -> str:
    """A file's rows wait for the click on Apply apart from the ticks on the page."""
    return f"{sheet.identity}#file"


def keep_file(user: User, sheet: Sheet, entries: Sequence[Entry]) -> None:
    found = entered(sheet, entries)
    proposed = {row.key: row.answer for row in sheet.rows()}
    with drafts.editing(user, draft_of_file(sheet)) as marks:
        marks.clear()
        for row in found.rows:
            changed = row.answer != proposed.get(row.key, row.answer)
            marks[row.key] = Mark(row.subject, row.answer, changed=changed, rule_of=row.family * row.rule)
        for place, entry in found.gone.items():
            marks[place] = Mark(f"{entry.value or entry.id} ({place})", Answer(entry.action))


def _is_sheet(columns: set[Hashable]) -> bool:
    return bool(columns & {"value", "id"}) and bool(columns & {"action", "concepts", "concept", "record"})


def _entry(sheet: Sheet, place: str, cells: Mapping[str, str], by_default: bool) -> Entry | None:
    said = cells["apply"].casefold()
    if said and said not in _YES | _NO:
        raise PortalError(f"The column 'apply' has '{cells['apply']}'. Put x or no there, or nothing.")
    if not (found := _ID.fullmatch(cells["id"].lower())) and cells["id"]:
        raise PortalError(f"'{cells['id']}' is no row's id. Leave the id as it was, or empty.")
    id, version = found.groups() if found else ("", None)
    action = action_meant(sheet, cells["action"])
    options = {option: cells[option] for option in _options(sheet)}
    edited = version != _version(action, options.values())
    # A rule reaches values that nobody has seen, so nothing but a tick applies it.
    if id.startswith(RULE) and not said:
        return None
    # A row that was only emptied says nothing.
    if said in _NO or not (said or ((edited or by_default) and (action or any(options.values())))):
        return None
    if action in sheet.action_named:
        options = _without_leftovers(sheet, action, options, version)
    options = dict.fromkeys(get_args(Option), "") | options
    concepts = [text for piece in _LABELLED_LIST.split(options["concepts"]) for text in _concepts(piece)]
    parts = options["parts"].splitlines() if "\n" in options["parts"] else options["parts"].split("|")
    return Entry(
        place,
        id,
        cells["value"],
        cells["property"],
        action,
        concepts,
        options["label"],
        parts,
        options["record"],
    )


def _concepts(text: str) -> list[str]:
    """A downloaded label may have a bar in it."""
    whole = LABELLED.fullmatch(text)
    pieces = [text] if whole and " | " not in text else re.split(r"[|\n]", text)
    return list(filter(None, map(clean, pieces)))


def _without_leftovers(
    sheet: Sheet, action: str, options: dict[str, str], version: str | None
) -> dict[str, str]:
    """Whoever changes `map` to `reject` need not empty the concept that the download had there."""
    for earlier in sheet.actions:
        downloaded = [text if option in earlier.options else "" for option, text in options.items()]
        if earlier.name != action and _version(earlier.name, downloaded) == version:
            unwanted = set(earlier.options) - set(sheet.action_named[action].options)
            return options | dict.fromkeys(unwanted, "")
    return options


def _version(action: str, options: Iterable[str]) -> str:
    """It is blind to line ends and spaces, which saving a file may change."""
    return digest(action, *(" ".join(clean(text).split()) for text in options))
