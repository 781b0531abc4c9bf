"""From a spreadsheet with a row for each concept to a scheme."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from kgportal.errors import PortalError
from kgportal.formats.tables import Headings, Rows, column_key, read_rows
from kgportal.text import clean, key_of, spelling_of
from kgportal.wording import counted
from vocabularies.skos.data import (
    LABELS,
    MATCHES,
    MAX_INDEXED_BYTES,
    ConceptData,
    Scheme,
    best_text,
    code_of,
    indexable,
    is_language,
    is_uri,
)
from vocabularies.skos.statuses import is_retiring_status, may_retire

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_HEADINGS = {
    "prefLabel": ("label", "preferred label", "term", "name"),
    "altLabel": ("synonyms", "synonym", "alternative label", "alternative labels"),
    "hiddenLabel": ("hidden labels",),
    "definition": ("description",),
    "notation": ("code", "id"),
    "broader": ("parent",),
    "uri": ("iri",),
    "deprecated": ("is deprecated", "owl:deprecated"),
    "adms:status": (),
} | dict.fromkeys(("note", *MATCHES), ())
_PROPERTIES = {
    each.lower().replace(" ", ""): name for name, others in _HEADINGS.items() for each in (name, *others)
}
_HEADING = re.compile(r"(?:skos:)?(?P<name>.*?)\s*(?:[@(]\s*(?P<language>[\w-]+)\s*\)?)?", re.DOTALL)
_IN_A_LANGUAGE = (*LABELS, "definition", "note")
_LISTS = ("altLabel", "hiddenLabel", "broader", *MATCHES)
_YES = re.compile(r"true|yes|y|1|x|ja|oui|s[iíì]|wahr|vrai|deprecated|retired|obsolete|\d{4}(-\d\d){0,2}")
_NO = re.compile(r"|false|no|n|0|-|nein|nee|non|falsch|faux")


def read_spreadsheet(name: str, data: bytes, namespace: str, *, encoding: str | None = None) -> Scheme:
    """A row with no URI gets one in `namespace`, from its code or else from its label."""
    headings = Headings(meaning=_meaning, enough=_has_labels)
    table = read_rows(name, data, expected=headings, encoding=encoding)
    scheme = Scheme(warnings=table.remarks)
    columns = {}
    for heading in table.header:
        if meaning := _meaning(heading):
            columns[column_key(heading)] = meaning
        else:
            scheme.warnings.append(f"The column '{heading}' was left out.{_unread_flag(heading, table)}")
    if not _has_labels(columns.values()):
        raise PortalError(f"{name}: no column is headed 'label'. Put that word above the labels.")

    places: dict[str, int] = {}
    for number, cells in table:
        concept = _concept(f"{name}, row {number}", _details(cells, columns), namespace)
        if scheme.concepts.setdefault(concept.uri, concept) != concept:
            raise PortalError(
                f"{name}, row {number}: '{concept.label}' is the same concept as row {places[concept.uri]}, "
                "but the rows differ. Merge them, or give each a code of its own."
            )
        places.setdefault(concept.uri, number)
    if not places:
        raise PortalError(f"{name}: there is no row below the header.")
    _find_parents(name, scheme, places)
    return scheme


def _has_labels(meanings: Iterable[Any]) -> bool:
    return any(name == "prefLabel" for name, _ in meanings)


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


def _meaning(heading: str) -> tuple[str, str] | None:
    """The property and the language in a heading such as `Label (de)` or `skos:altLabel@fr`."""
    parts = _HEADING.fullmatch(heading.lower())
    name = _PROPERTIES.get(re.sub(r"[\s_?-]", "", parts["name"])) if parts else None
    language = (parts["language"] or "").replace("_", "-") if parts else ""
    is_tag = not language or (is_language(language) and len(language.partition("-")[0]) <= 3)
    return (name, language) if name and is_tag else None


def _details(cells: dict[str, str], columns: dict[str, tuple[str, str]]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    for column, (name, language) in columns.items():
        parts = re.split(r"[|;\n]", cells[column]) if name in _LISTS else [cells[column]]
        if texts := set(map(clean, parts)) - {""}:
            holder, slot = (
                (details.setdefault(name, {}), language) if name in _IN_A_LANGUAGE else (details, name)
            )
            holder[slot] = sorted({*holder.get(slot, ()), *texts})
    return details


def _concept(place: str, details: dict[str, Any], namespace: str) -> ConceptData:
    if not (label := best_text(details.get("prefLabel", {}))):
        raise PortalError(f"{place}: the label is empty.")
    code = details["notation"][0] if "notation" in details else spelling_of(label).replace(" ", "-")
    # A candidate's URI has no slash after the namespace, so the two can never collide.
    uri = details.pop("uri", [f"{namespace}concept/{quote(code, safe='')}"])[0]
    if not is_uri(uri):
        raise PortalError(f"{place}: '{uri}' is not a URI.")
    if not indexable(uri):
        raise PortalError(f"{place}: the concept's URI would be longer than {MAX_INDEXED_BYTES:,} bytes.")
    parents = details.pop("broader", [])
    flag = details.pop("deprecated", [""])[0]
    if not (deprecated := bool(_YES.fullmatch(flag.lower()))) and not _NO.fullmatch(flag.lower()):
        raise PortalError(f"{place}: '{flag}' does not tell whether it is deprecated. Write yes or no.")
    deprecated |= any(map(is_retiring_status, details.pop("adms:status", ())))
    return ConceptData(uri, label, details=details, broader=parents, deprecated=deprecated)


def _find_parents(name: str, scheme: Scheme, places: dict[str, int]) -> None:
    """A cell names a parent by its code, else by its label, or by URI."""
    by_code, by_label = defaultdict(set), defaultdict(set)
    for uri, concept in scheme.concepts.items():
        for code in concept.details.get("notation") or [code_of(uri)]:
            by_code[code].add(uri)
        for labels in concept.details["prefLabel"].values():
            by_label[key_of(labels[0])].add(uri)

    def parent(text: str, place: str) -> str:
        found = by_code.get(text) or by_label.get(key_of(text)) or ({text} if is_uri(text) else set())
        if len(found) != 1:
            cause = "fits several rows; give its code" if found else "is no row's code or label"
            raise PortalError(f"{place}: the broader concept '{text}' {cause}.")
        return min(found)

    for uri, concept in scheme.concepts.items():
        concept.broader = sorted({parent(text, f"{name}, row {places[uri]}") for text in concept.broader})
