"""Acronyms, and the names that they may stand for."""

import re

from vocabularies.similarity.words import STOP_WORDS

_ACRONYM = re.compile(r"([A-Z]{2,8})s?|([a-z]{3,6})")
_BRACKETED = re.compile(r"([^()]+) \(([^()]+)\)")
_WORDS = re.compile(r"[^\W\d_]+(?:[ _-][^\W\d_]+){1,9}")


def acronym_in(label: str) -> str:
    """The letters of a label that could be an acronym, in capitals: `NLP`, `nlp`, `NLPs`."""
    found = _ACRONYM.fullmatch(label)
    return (found[1] or found[2]).upper() if found else ""


def initials_of(name: str) -> set[str]:
    """With and without the small words: `POS` and `PS` for `part of speech`."""
    if not _WORDS.fullmatch(name):
        return set()
    words = re.split("[ _-]", name.lower())
    if words[0] in STOP_WORDS or words[-1] in STOP_WORDS:
        return set()
    large = [word for word in words if word not in STOP_WORDS]
    return {"".join(word[0] for word in some).upper() for some in (words, large)}


def spelt_out(label: str) -> tuple[str, str] | None:
    """The name and the acronym in `Bitmap (BMP)` or `OCR (optical character recognition)`.

    In `Paris (USA)` and `Apple (AL)` the brackets say which one is meant.
    """
    if label[-1:] == ")" and (found := _BRACKETED.fullmatch(label)):
        for name, short in (found.groups(), found.groups()[::-1]):
            if short.isupper() and acronym_in(short) and (short in initials_of(name) or _within(short, name)):
                return name, short
    return None


def _within(short: str, name: str) -> bool:
    letters = iter(name.upper())
    return 2 < len(short) < len(name) and name[0].upper() == short[0] and all(one in letters for one in short)
