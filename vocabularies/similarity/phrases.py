"""A label or value, split into weighted words."""

import re
from typing import NamedTuple

from vocabularies.similarity.words import STOP_WORDS, WORD, fold, stem

# Longer texts are prose, and their beginning says enough.
MOST_WORDS = 24
_SLIGHT = 0.1
ASIDE = 0.25

_BRACKETED = re.compile(r"(\([^()]*\)|\[[^\[\]]*\])")
_SEPARATOR = re.compile(r"[,;/|>:+&]\s|[,;/|>]|\s(?:and|or|[-–—])\s")
_TOKEN = re.compile(rf"\d+(?:\.\d+)+|{WORD.pattern}")
_DIGIT = re.compile(r"\d")
_BEFORE_NUMBER = re.compile(
    r"(?:(?i:(?<![a-z])v(?:ersion|er)?\.? ?|(?<=pl)v)|(?<=[A-Z])v|(?<=[A-Za-z]{2}))(?=\d)"
)
_POINT_ZERO = re.compile(r"(?<=\d)(?:\.0)+(?!\.?\d)")
_ROMAN = {"ii": "2", "iii": "3", "iv": "4"}


def _spaced(text: str) -> str:
    """`GPLv3`, `GPL3` and `GPL version 3.0` all as `GPL 3`."""
    return _POINT_ZERO.sub("", _BEFORE_NUMBER.sub(" ", text))


class Phrase(NamedTuple):
    words: list[str]
    # How much each word counts: little for `of`, or for the year in `Modern Greek (1453-)`.
    emphasis: list[float]

    @classmethod
    def of(cls, text: str) -> "Phrase":
        text = fold(_spaced(text) if _DIGIT.search(text) else text)
        if "(" not in text and "[" not in text:
            found = [_ROMAN.get(word, word) for word in _TOKEN.findall(text)[:MOST_WORDS]]
            return cls(found, [_SLIGHT if word in STOP_WORDS else 1.0 for word in found])
        words: list[str] = []
        emphasis: list[float] = []
        for place, piece in enumerate(_BRACKETED.split(text)):
            for word in _TOKEN.findall(piece):
                words.append(_ROMAN.get(word, word))
                aside = place % 2
                slight = word in STOP_WORDS or (aside and word.isdigit())
                emphasis.append(_SLIGHT if slight else ASIDE if aside else 1.0)
        return cls(words[:MOST_WORDS], emphasis[:MOST_WORDS])

    def initials(self) -> str:
        return "".join([word[0] for word in self._with(1)])

    def numbers(self) -> frozenset[str]:
        """Its versions, types and years, except in brackets."""
        return frozenset([word for word in self._with(1) if word[0].isdigit()])

    def bag(self, least: float) -> str:
        """The stems of the words with that much emphasis, whatever their order."""
        return " ".join(sorted(map(stem, self._with(least))))

    def joined(self) -> str:
        """What `word forms` and `wordform` share."""
        return "".join([f" {word}" if word[0].isdigit() else stem(word) for word in self.words])

    def _with(self, emphasis: float) -> list[str]:
        if min(self.emphasis, default=1) >= emphasis:
            return self.words
        return [word for word, weight in zip(*self, strict=True) if weight >= emphasis]


def parts(text: str) -> list[str]:
    """The items of a text that lists several, such as `History, Archaeology`; else nothing."""
    if not _SEPARATOR.search(text):
        return []
    items = [item.strip() for item in _SEPARATOR.split(_BRACKETED.sub("", text)) if WORD.search(item)]
    return items if len(items) > 1 else []
