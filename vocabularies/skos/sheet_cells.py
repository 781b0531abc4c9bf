"""A concept as the cells of a spreadsheet's row, and back."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from unicodedata import normalize

from kgportal.formats.formulas import neutralise, restore
from kgportal.text import clean
from vocabularies.skos.codes import stand_in_label
from vocabularies.skos.data import (
    ACTIVE,
    CANDIDATE,
    IDENTIFIERS,
    LINKS,
    NOTES,
    TEXTS,
    ConceptData,
    best_text,
    is_language,
)

Slot = tuple[str, str]
"""What a column holds: a key of a concept's `details` or one of those below, and a language."""
Cells = dict[Slot, list[str]]
"""Each slot's texts, sorted."""

URI, BROADER, DEPRECATED, STATUS = ("uri", ""), ("broader", ""), ("deprecated", ""), ("adms:status", "")
IS_CANDIDATE, KEY, SHOWN, USES, VERSION = OWN = tuple(
    (f"kgportal:{name}", "") for name in ("candidate", "key", "shown as", "uses", "version")
)
"""The columns that only an export has."""
YES = ["yes"]
LONGEST_CELL = 30_000
"""A cell of a workbook holds 32,767 characters."""

_HEADINGS = {
    "uri": ("uri", "iri"),
    "notation": ("code", "id"),
    "prefLabel": ("label", "preferred label", "term", "name"),
    "altLabel": ("synonyms", "synonym", "alternative label", "alternative labels"),
    "hiddenLabel": ("hidden labels",),
    "broadSynonym": ("broad synonyms",),
    "narrowSynonym": ("narrow synonyms",),
    "relatedSynonym": ("related synonyms",),
    "definition": ("definition", "description"),
    "broader": ("broader", "parent"),
    "deprecated": ("deprecated", "is deprecated", "owl:deprecated"),
    "isReplacedBy": ("replaced by", "dct:isReplacedBy"),
    "alternativeId": ("alternative ids",),
    "xref": ("cross-references", "xrefs"),
} | {name: (name,) for name, _ in (STATUS, *OWN)}
"""An export uses the first of each."""
_ORDER = list(dict.fromkeys([*list(_HEADINGS)[: -len(OWN)], *LINKS, *TEXTS, *IDENTIFIERS, *_HEADINGS]))
_NAMES = {
    re.sub(r"[\s-]", "", each.lower()): name for name in _ORDER for each in (name, *_HEADINGS.get(name, ()))
}
_HEADING = re.compile(
    r"(?:skos:)?(?P<name>.*?)\s*(?:[@(]\s*(?P<language>[\w-]+)\s*\)?)?\s*(?:#\d+)?", re.DOTALL
)
_SINGLE = {"uri", "notation", "prefLabel", "deprecated", *NOTES, *(name for name, _ in (STATUS, *OWN))}
"""A cell of these holds one text, so a second needs a column of its own."""

_ITEM = re.compile(r"(?:\\[\\|;\n]|[^|;\n])+")
_TO_ESCAPE = re.compile(r"[|;\n]|\\(?=[\\|;\n]|\Z)")
_ESCAPED = re.compile(r"\\([\\|;\n])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MONTHS = "jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
_CONVERTED = re.compile(
    rf"'*(?:true|false|wahr|falsch|vrai|faux|#[a-z/0]+[!?]?"
    rf"|(?!(?:0|[1-9]\d{{0,10}})\Z)(?=.*\d)(?=[^'])(?:[\W\d]|[etz]|[ap]m|(?:{_MONTHS})[a-z]{{0,6}}+)++)",
    re.IGNORECASE,
)
"""What a spreadsheet program takes for a number, a date or the like, and saves differently."""


def slot_of(heading: str) -> Slot | None:
    """For a heading such as `Label (de)`, `skos:altLabel@fr` or `code #2`."""
    parts = _HEADING.fullmatch(normalize("NFKC", heading).lower())
    name = _NAMES.get(re.sub(r"[\s_?-]", "", parts["name"])) if parts else None
    language = (parts["language"] or "").replace("_", "-") if parts else ""
    # In brackets, a longer word is more likely a remark.
    is_tag = is_language(language) and (len(language.partition("-")[0]) <= 3 or f"@{language}" in heading)
    return (name, language if name in TEXTS else "") if name and is_tag else None


def heading_of(slot: Slot, number: int = 1) -> str:
    name, language = slot
    tag = f"@{language}" if len(language.partition("-")[0]) > 3 else f" ({language})" if language else ""
    return _HEADINGS.get(name, (name,))[0] + tag + (f" #{number}" if number > 1 else "")


def in_order(slots: Iterable[Slot]) -> list[Slot]:
    return sorted(slots, key=lambda slot: (_ORDER.index(slot[0]), slot[1] != "en", slot[1]))


def cells_of(concept: ConceptData) -> Cells:
    """Without the URI, and without empty cells."""
    cells = {
        BROADER: concept.parents,
        DEPRECATED: YES * concept.deprecated,
        IS_CANDIDATE: YES * (concept.status == CANDIDATE),
        KEY: [concept.key],
        ("prefLabel", "en"): [concept.label] * concept.has_bare_label,
    }
    for name, said in concept.details.items():
        if name in TEXTS:
            cells |= {(name, language): texts for language, texts in said.items()}
        elif name in LINKS or name in IDENTIFIERS:
            cells[name, ""] = said
    return {slot: kept for slot, texts in cells.items() if (kept := _as_kept(texts))}


def with_cells(concept: ConceptData, cells: Mapping[Slot, list[str]]) -> ConceptData:
    """The concept with these cells in place of its own. All its parents end up in `broader`."""
    details = {name: said for name, said in concept.details.items() if name != "broader"}
    if concept.key and concept.has_bare_label and any(name == "prefLabel" for name, _ in cells):
        details["prefLabel"] = {"en": [concept.label]}
    for (name, language), texts in cells.items():
        if name in TEXTS:
            details[name] = {
                tag: some for tag, some in (details.get(name, {}) | {language: texts}).items() if some
            }
        elif name in LINKS or name in IDENTIFIERS:
            details[name] = texts
    key = min(cells.get(KEY, ()), default=concept.key)
    label = best_text(details.get("prefLabel", {})) or (concept.label or key if key else "")
    return replace(
        concept,
        label=label or stand_in_label(concept.uri, details.get("notation", ())),
        status=CANDIDATE if key and cells.get(IS_CANDIDATE, YES * (concept.status == CANDIDATE)) else ACTIVE,
        deprecated=bool(cells.get(DEPRECATED, concept.deprecated)),
        key=key,
        details={name: said for name, said in details.items() if said},
        broader=cells.get(BROADER, concept.parents),
    )


def written(slot: Slot, texts: list[str]) -> list[str]:
    """A slot's texts as one cell or, if they do not fit into one, as several."""
    if slot[0] in _SINGLE:
        return texts
    cells: list[str] = []
    for text in (_TO_ESCAPE.sub(r"\\\g<0>", each) for each in texts):
        if cells and len(cells[-1]) + len(text) + 3 < LONGEST_CELL:
            cells[-1] += f" | {text}"
        else:
            cells.append(text)
    return cells


def protected(cell: str, *, typed: bool) -> str:
    """With an apostrophe before a text such as `007` or `1-2`, unless the cell is `typed` as text."""
    cell = cell[:LONGEST_CELL] if typed else cell
    needs_one = _CONVERTED.fullmatch(cell) and (not typed or cell.startswith("'"))
    return f"'{cell}" if needs_one and neutralise(cell) == cell else cell


def read(slot: Slot, cells: Iterable[str]) -> list[str]:
    """The inverse of `written` and `protected`."""
    texts = []
    for cell in filter(None, cells):
        text = restore(cell)
        if text == cell and cell.startswith("'") and _CONVERTED.fullmatch(cell):
            text = cell[1:]
        if slot[0] in _SINGLE:
            texts.append(text)
        else:
            texts += [_ESCAPED.sub(r"\1", item) for item in _ITEM.findall(text.replace("\r\n", "\n"))]
    return _as_kept(texts)


def is_same(cells: list[str], texts: list[str]) -> bool:
    """Whether a sheet has these texts, as far as a workbook can hold them."""
    return len(cells) == len(texts) and all(
        cell == text or (len(cell) > LONGEST_CELL - 100 and text.startswith(cell))
        for cell, text in zip(cells, texts, strict=True)
    )


def _as_kept(texts: Iterable[str]) -> list[str]:
    """Without what a spreadsheet would change, so that such a change does not count as an edit."""
    kept = set()
    for text in texts:
        if not text.isprintable():
            text = _CONTROLS.sub("", text).replace("\r\n", "\n").replace("\r", "\n").replace("\t", " ")
        kept.add(clean(text))
    return sorted(kept - {""})
