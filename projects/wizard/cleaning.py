"""The steps that a column's texts plainly call for, and its texts as they then are."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from kgportal.formats.html import plain_text
from projects.wizard.shapes import ENOUGH, parts_of, pieces_of, separator_of

MARKUP_SHARE = 0.02
MARKUP_TEXTS = 5
"""HTML in that share of a column's distinct texts, or in so many of them, is no accident."""
_MOST_SAMPLES = 24
_LONGEST_SAMPLE = 2000


@dataclass(frozen=True)
class Cleaning:
    counts: Counter[str]
    markup: bool = False
    json_lists: bool = False
    separator: str = ""
    bracketed: bool = False
    """Whether the separator also stands inside brackets."""


def cleaning_of(wholes: Counter[str], *, may_split: bool) -> Cleaning:
    lists = {text: items for text in wholes if (items := _json_list(text)) is not None}
    if len(lists) >= ENOUGH * len(wholes) and any(lists.values()):
        items_counted: Counter[str] = Counter()
        for text, items in lists.items():
            items_counted.update(dict.fromkeys(items, wholes[text]))
        return Cleaning(items_counted, json_lists=True)
    stripped = _stripped(wholes)
    markup = len(stripped) >= min(MARKUP_TEXTS, MARKUP_SHARE * len(wholes))
    texts: Counter[str] = Counter()
    for text, count in wholes.items():
        texts[stripped.get(text, text) if markup else text] += count
    del texts[""]
    if not texts:
        return Cleaning(wholes)
    if not (separator := separator_of(texts) if may_split else ""):
        return Cleaning(texts, markup)
    bracketed = any(len(pieces_of(text, separator)) <= text.count(separator) for text in texts)
    return Cleaning(parts_of(texts, separator), markup, False, separator, bracketed)


def samples_of(wholes: Counter[str]) -> list[str]:
    """Texts to try steps on: the most frequent, and some with the most kinds of punctuation."""
    texts = [text for text, _ in wholes.most_common(2000) if len(text) <= _LONGEST_SAMPLE]
    odd = sorted(texts, key=lambda text: (-len(set(text) & set("<&([,;|/")), len(text)))
    half = _MOST_SAMPLES // 2
    return list(dict.fromkeys(text for pair in zip(texts[:half], odd[:half], strict=True) for text in pair))


def _stripped(wholes: Counter[str]) -> dict[str, str]:
    """The texts that hold tags or character references, each without them."""
    plain = ((text, plain_text(text)) for text in wholes if "<" in text or "&" in text)
    return {text: bare for text, bare in plain if bare != " ".join(text.split())}


def _json_list(text: str) -> list[str] | None:
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            if all(isinstance(item, str) for item in json.loads(text)):
                return [item.strip() for item in json.loads(text) if item.strip()]
    return None
