"""Telling a column's type and separator from its values."""

import re
from collections import Counter

import pandas as pd

from ingest.readers.spec import ReadSpec
from kgportal.formats.placeholders import is_placeholder, may_be_code
from mappings.language.conversion import convert
from mappings.language.steps.base import Context
from mappings.language.steps.pieces import SplitOutsideBrackets
from projects.wizard.names import words_of

ENOUGH = 0.9
"""The share of values that must fit a type. The dry run lists the others."""
LONGEST_PART = 45
"""On average. Longer parts are sentences, not the items of a list."""

_OPENING = re.compile(r"[(\[{]")
_VERSIONS = {"version", "versions", "ver"}
_CODES = _VERSIONS | {
    "zip", "zipcode", "postcode", "postal", "plz", "phone", "telephone", "tel", "fax", "code",
    "isbn", "issn", "ean", "gtin", "barcode", "isni", "iban", "shelfmark", "ddc", "dewey",
}  # fmt: skip
_AMOUNTS = {"count", "total", "size", "length", "lines", "date", "year", "created", "updated", "modified"}
"""As the last word of a column's name, these overrule the others."""

_HINTS = {
    "boolean": r"[^\d]{1,10}",
    "integer": r"[-+−]?(0|[1-9][\d ,.']*)",
    "number": r"[-+−]?(0|0?[.,]\d+|[1-9][\d ,.']*)([eE][-+]?\d+)?",
    "date": r".{0,25}\d.{0,25}",
    "url": r"(?i)((https?|ftp)://|www\.|doi:|10\.\d{4,9}/)[^\s|]+",
}
"""What a type's values look like. Conversion accepts more, but `007` is a code and `Node.js` is a name."""


def kind_of(texts: "pd.Series[str]", options: ReadSpec, column: str = "") -> tuple[str, str]:
    """The narrowest type that fits, and advice if it takes a reading option to read all of them."""
    voids = texts.isin([text for text in texts.unique() if is_void(text)])
    texts = texts if voids.all() else texts[~voids]
    for kind, hint in _HINTS.items():
        if texts.str.fullmatch(hint).mean() < ENOUGH:
            continue
        if kind in ("integer", "number", "date") and _are_codes(texts, words_of(column), kind):
            return "text", ""
        wrong = convert(texts, kind, date_order=options.date_order, decimal=options.decimal)[1].dropna()
        unsettled = wrong[wrong.str.contains(r"read\.(?:date_order|decimal)")]
        faults = len(wrong) - len(unsettled)
        if kind == "integer" and len(wrong) and texts.str.contains(r"[.,](?:\d{1,2}|\d{4,})$").any():
            continue
        if faults <= (1 - ENOUGH) * len(texts):
            return kind, unsettled.iloc[0] if len(unsettled) else ""
    return "text", ""


def is_void(text: str) -> bool:
    """Whether it is a placeholder that cannot be a code or an answer, as `00` and `no` can."""
    return is_placeholder(text) and not may_be_code(text) and not text.isdigit()


def _are_codes(texts: "pd.Series[str]", words: list[str], kind: str) -> bool:
    """Whether digits name something rather than count it, so that `1.10` is not `1.1`, nor `01067` `1067`."""
    if words and words[-1] not in _AMOUNTS and (_VERSIONS if kind == "date" else _CODES) & set(words):
        return True
    if kind == "date":
        return False
    if texts.str.fullmatch(r"0[0-9]+|\+[0-9 ]{8,}|[0-9]+\.[0-9]{1,2}(\.[0-9]{1,2})+").any():
        return True
    # Amounts have equally many decimals, or no zero at the end; versions go on from .9 to .10.
    return bool(
        texts.str.fullmatch(r"[0-9]+(\.([0-9]|[1-9][0-9]))?").all()
        and texts.str.contains(r"\.[12]0$").any()
        and texts.str.contains(r"\.[0-9]$").any()
    )


def separator_of(values: Counter[str]) -> str:
    for separator in ("||", "|", ";", "\n", ","):
        lists = [text for text in values if len(pieces_of(text, separator)) > 1]
        parts = parts_of(values, separator)
        if not lists or not parts:
            continue
        addresses = all(re.match(r"https?://", part) for part in parts)
        if not addresses and sum(map(len, parts)) / len(parts) > LONGEST_PART:
            continue
        if "|" in separator or addresses or _lists_items(values, lists, separator):
            return separator
    return ""


def pieces_of(text: str, separator: str) -> list[str]:
    if separator in text and _OPENING.search(text):
        return SplitOutsideBrackets(at=separator).apply(text, Context())
    return text.split(separator)


def parts_of(values: Counter[str], separator: str) -> Counter[str]:
    parts: Counter[str] = Counter()
    for text, count in values.items():
        for part in filter(None, map(str.strip, pieces_of(text, separator))):
            parts[part] += count
    return parts


def _lists_items(values: Counter[str], lists: list[str], separator: str) -> bool:
    """Punctuation also stands in titles and in `Doe, Jane`. Items of lists recur, alone or elsewhere."""
    if separator == ";" and len(lists) >= 0.2 * len(values):
        return True
    if len(lists) < 0.05 * len(values):
        return False
    places: dict[str, set[int]] = {}
    for text in lists:
        for place, part in enumerate(map(str.strip, pieces_of(text, separator))):
            places.setdefault(part, set()).add(place)
    recurring = sum(part in values or len(seen) > 1 for part, seen in places.items())
    return recurring >= 0.2 * len(places)
