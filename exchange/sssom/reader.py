"""A mapping set or a keyword sheet, as what each row claims. It knows nothing of the database."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from exchange.sssom import terms
from exchange.sssom.attribution import Credit
from exchange.sssom.curies import expand
from exchange.sssom.multivalued import join_values, split_values
from kgportal.errors import PortalError
from kgportal.formats.documents import Document
from kgportal.formats.formulas import restore
from kgportal.formats.tables import Headings, Rows, column_key, read_rows, read_text, scan_rows
from kgportal.formats.tables.workbooks import is_workbook
from kgportal.formats.text import decode, storable
from kgportal.text import clean

SUBJECTS = {
    "label": "Its label, or else its IRI",
    "curie": "Its CURIE, such as MONDO:0005015",
    "iri": "Its IRI",
}
"""What stands for a subject in the portal's sources."""

_SHEET = ("keyword_to_map", "map_to", "comment")
_SSSOM = ("subject_id", "subject_label", "predicate_id", "object_id", "mapping_justification")
_SYMMETRIC = {"exactMatch", "closeMatch", "equivalentClass", "sameAs", "hasDbXref"}
_TAGGING = {*_SYMMETRIC, "broadMatch", "subClassOf", "label", "prefLabel", "altLabel", "hasExactSynonym"}
_COMMENT = ("#", '"#')
_SEVERAL_URIS = re.compile(r"[\s,;|]+(?=https?://)")

Cells = dict[str, str]


@dataclass(frozen=True)
class Claim:
    """What one row says of a value: that it means a concept, is replaced by a text, or is rejected."""

    row: int
    value: str
    concept: str = ""
    """A reference to it. With neither this nor a replacement, the value is rejected."""
    replacement: str = ""
    source: str = ""
    """Of a rejection: the vocabulary that has no term for the value, if the row names one."""
    negated: bool = False
    note: str = ""
    credit: Credit | None = None
    table: str = ""
    match: str = "key"
    position: str = ""
    state: str = ""
    """The concept as JSON, where it is one that a portal made."""
    inverse: "Claim | None" = field(default=None, repr=False)
    """The same from the other side, for a file that maps from the portal's concepts."""
    problem: str = ""

    @property
    def rejects(self) -> bool:
        return not (self.concept or self.replacement or self.negated or self.problem)


def read_claims(
    name: str, data: bytes, subjects: str = "label", external: bytes = b"", encoding: str | None = None
) -> tuple[list[Claim], list[str]]:
    """The claims, and the table reader's remarks.

    `external` is the content of a metadata file, for a mapping set that keeps its header apart.
    """
    metadata, table = _table(name, data, encoding)
    return _claims(name, _external_metadata(external) | metadata, table, subjects), table.remarks


def _claims(name: str, metadata: dict[str, Any], table: Rows, subjects: str) -> list[Claim]:
    slots = {column_key(column): _slot(column) for column in table.header}
    header = slots.values()
    rows = [(number, {slots[key]: cell for key, cell in cells.items()}) for number, cells in table]
    if {*_SHEET[:2]} <= {*header}:
        return [claim for number, cells in rows for claim in _from_sheet(number, cells)]
    if "predicate_id" not in header:
        raise PortalError(
            f"{name} is neither SSSOM, with the column predicate_id, nor a keyword sheet, "
            "with the columns Keyword to map and Map to."
        )
    declared = metadata.get("curie_map") or {}
    if not isinstance(declared, dict) or not all(isinstance(each, str) for each in declared.values()):
        raise PortalError(f"{name}: curie_map must give an IRI for each prefix.")
    shared = _shared_cells(metadata)
    claims = [
        _from_sssom(number, shared | _filled(cells), declared | terms.BUILT_IN | terms.OWN, subjects)
        for number, cells in rows
    ]
    # No term in one vocabulary takes nothing away from a term in another.
    mapped = {claim.value for claim in claims if claim.concept and not claim.negated and not claim.problem}
    return [claim for claim in claims if claim.table or not (claim.rejects and claim.value in mapped)]


def _external_metadata(data: bytes) -> dict[str, Any]:
    name = "The metadata file"
    try:
        text = decode(data, setting=None)
    except PortalError as error:
        raise PortalError(f"{name}: {error}") from None
    if not isinstance(metadata := Document.parse(text, name).data, dict):
        raise PortalError(f"{name} must be YAML with keys such as curie_map.")
    return metadata


def _table(name: str, data: bytes, encoding: str | None) -> tuple[dict[str, Any], Rows]:
    text, remarks = ("", []) if is_workbook(data) else read_text(name, data, encoding)
    lines = io.StringIO(text, newline="").readlines()
    start = _sssom_header(lines)
    if start is None:
        names = [each for slot in (*_SHEET, *_SSSOM) for each in (slot, slot.replace("_", " "))]
        return {}, read_rows(name, data, expected=Headings(names, enough=_is_mapping_set), encoding=encoding)
    delimiter = max("\t,;", key=lines[start].count)
    # A title becomes an empty line, so that an error in the metadata keeps its line number.
    comments = [_uncommented(line, delimiter) if line.startswith(_COMMENT) else "" for line in lines[:start]]
    metadata = Document.parse("\n".join(comments), name).data
    rows = list(_split(name, lines[start:], delimiter, start))
    width = len(rows[0][1])
    # Tools differ in how many empty cells they end a row with.
    even = [
        (n, cells if "".join(cells[width:]).strip() else (cells + [""] * width)[:width]) for n, cells in rows
    ]
    table = scan_rows(name, even, delimiter)
    return metadata if isinstance(metadata, dict) else {}, replace(table, remarks=remarks + table.remarks)


def _is_mapping_set(columns: Iterable[Any]) -> bool:
    slots = set(map(_slot, columns))
    return "predicate_id" in slots or {*_SHEET[:2]} <= slots


def _slot(column: str) -> str:
    return column_key(column).replace(" ", "_")


def _sssom_header(lines: list[str]) -> int | None:
    """The index of SSSOM's header line. None if there is none, or a keyword sheet's header comes first."""
    for at, line in enumerate(lines):
        text = "" if line.startswith(_COMMENT) else _slot(line)
        if _SHEET[0] in text:
            break
        if "predicate_id" in text:
            return at
    return None


def _split(name: str, lines: list[str], delimiter: str, offset: int) -> Iterator[tuple[int, list[str]]]:
    """Not `read_rows`: an exact rule may hold a carriage return, and SSSOM leaves no layout to guess."""
    number = offset
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, strict=True), offset + 1):
            if "".join(cells).strip():
                yield number, cells
    except csv.Error as error:
        raise PortalError(
            f"{name}, row {number + 1}: Its quotation marks do not pair up ({error})."
        ) from None


def _uncommented(line: str, delimiter: str) -> str:
    """A spreadsheet pads these lines to the table's width, and quotes some."""
    line = line.rstrip().rstrip(delimiter)
    if line.startswith('"') and line.endswith('"'):
        line = line[1:-1].replace('""', '"')
    return line.lstrip("#")


def _shared_cells(metadata: Mapping[str, Any]) -> Cells:
    """What the header says for every row. The set's creators stand in for a row's authors."""
    slots = {name: name for name in ("subject_type", "object_type", "object_source", *terms.CREDITS)}
    slots = {"creator_id": "author_id", "creator_label": "author_label"} | slots
    values = {column: metadata[slot] for slot, column in slots.items() if metadata.get(slot)}
    return {column: join_values(map(str, v if isinstance(v, list) else [v])) for column, v in values.items()}


def _filled(cells: Cells) -> Cells:
    return {column: text for column, cell in cells.items() if (text := clean(storable(cell)))}


def _from_sheet(number: int, cells: Cells) -> Iterator[Claim]:
    value, target, note = (restore(_filled(cells).get(column, "")) for column in _SHEET)
    claim = Claim(number, value, note=note)
    if not target:
        if value:
            yield replace(claim, problem="Map to is empty. Give a concept's URI, or delete.")
    elif target.casefold() == "delete":
        yield claim
    else:
        yield from (replace(claim, concept=uri) for uri in _SEVERAL_URIS.split(target))


def _from_sssom(number: int, cells: Cells, declared: Mapping[str, str], subjects: str) -> Claim:
    def iri(column: str) -> str:
        return expand(cells.get(column, ""), declared)

    def named(side: str) -> Cells:
        label, id = cells.get(f"{side}_label", ""), cells.get(f"{side}_id", "")
        if not id or cells.get(f"{side}_type") == terms.LITERAL or (label and subjects == "label"):
            return {"value": label, "match": cells.get("ext_match", "key")}
        return {"value": id if subjects == "curie" else iri(f"{side}_id"), "match": "exact"}

    credit = {column: cells[column] for column in terms.CREDITS if column in cells}
    for column in credit.keys() & {"author_id", "reviewer_id"}:
        credit[column] = join_values(expand(each, declared) for each in split_values(credit[column]))
    subject, literal = named("subject"), cells.get("object_type") == terms.LITERAL
    nothing = iri("object_id") in (expand(terms.NO_TERM, declared), expand(terms.IGNORED, declared))
    predicate = re.split("[/#:]", cells.get("predicate_id", ""))[-1]
    modifier = cells.get("predicate_modifier", "")
    claim = Claim(
        number,
        subject["value"],
        concept="" if literal or nothing else iri("object_id"),
        replacement=cells.get("object_label", "") if literal else "",
        source=iri("object_source") if nothing else "",
        negated=bool(modifier),
        note=cells.get("comment", ""),
        credit=credit,
        table=cells.get("ext_table", ""),
        match=subject["match"],
        position=cells.get("ext_position", ""),
        state=cells.get("ext_concept", ""),
    )
    if iri("subject_id") == expand(terms.NO_TERM, declared):
        return replace(claim, value="", problem=f"Its subject is {terms.NO_TERM}, so it has no value to map.")
    if modifier and modifier.casefold() != terms.NOT.casefold():
        return replace(claim, problem=f"The predicate_modifier '{modifier}' is not {terms.NOT}.")
    if not (claim.concept or claim.replacement or nothing):
        return replace(claim, problem="It has no object.")
    if predicate not in _TAGGING and not nothing:
        said = cells.get("predicate_id", "An empty predicate")
        return replace(claim, problem=f"{said} does not say that the value means the concept.")
    if claim.table or nothing:
        return claim
    if "subject_id" in cells and (literal or predicate in _SYMMETRIC):
        other = named("object")
        inverse = replace(
            claim, value=other["value"], match=other["match"], concept=iri("subject_id"), replacement=""
        )
        return inverse if literal else replace(claim, inverse=inverse)
    return replace(claim, problem="It leads to a text, not to a concept.") if literal else claim
