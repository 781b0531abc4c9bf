"""Rows that explain a table and are none of its records: footnotes, and the units of its columns."""

import re
from collections.abc import Sequence

from kgportal.formats.tables.layout import has_figures

FOOTNOTE_START = r"(?i)^\s*(?:[*†‡]+\s*\S+\s+\S+\s|©|(?:notes?|sources?|quellen?|hinweis|fuente|bron) ?: )"
"""Both Python and Arrow read this pattern."""

_SENTENCE = re.compile(r"(?:\S+\s+){3,}\S+\.")
_UNITS_LABEL = re.compile(r"(?:units?|einheit|unité|unidad):?", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[][^()\[\]]{1,20}[)\]]|(?:in )?(?:[%‰€$£]|°[CFNE]?|[kcmµμn]?[mgl][23²³]?|ha|min|[km]?Hz|[kM]?Wh?"
    r"|[hk]?Pa|ppm|EUR|USD|GBP|CHF|years|days|hours)(?:/\w{1,4})?"
)


def is_footnote(cells: Sequence[str], *, after_gap: bool) -> bool:
    """Whether a row has only its first cell, and that begins as a note does or is a sentence set apart."""
    text = cells[0].strip()
    if not text or any(map(str.strip, cells[1:])):
        return False
    return bool(re.match(FOOTNOTE_START, text) or (after_gap and _SENTENCE.fullmatch(text)))


def gives_units(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has only units, each above a column of figures, and dashes for none."""
    texts = [cell.strip() for cell in cells]
    if _UNITS_LABEL.fullmatch(texts[0]):
        texts[0] = ""
    units = {index: text for index, text in enumerate(texts) if text.strip("-–—")}
    if not units and any(map(str.isalpha, cells[0])):
        return False
    return any(texts[1:]) and all(
        _UNIT.fullmatch(text) and has_figures([row[index] for row in below if index < len(row)])
        for index, text in units.items()
    )
