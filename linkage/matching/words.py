"""The words of a value, apart from how they happen to be spelled."""

import html
import re
from urllib.parse import unquote

import regex

from kgportal.text import without_accents

MOST_WORDS = 100
MOST_LETTERS = 40
"""Of a word."""
ADDRESS, OPAQUE = "\x01", "\x02"
"""These start a word that stands for a whole value, and is either the same as another or not."""

_WORD = re.compile(r"[a-z0-9]+[+#]{0,2}")
_ANY_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]|[[\p{L}\p{N}\p{M}]--\p{Han}]+[+#]{0,2}", regex.V1
)
_CODE = re.compile(r"(?<![a-z0-9])[a-z0-9]++(?:[-/._][a-z0-9]++)+")
_DIGIT = re.compile(r"\d")
_DECIMAL = re.compile(r"-?\d{1,18}\.\d+")
_ADDRESS = re.compile(r"(?:https?://|www\.|doi:\s*|(?=10\.\d{4,9}/))(?:www\.)?(?:(?:dx\.)?doi\.org/)?(\S+)")
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "’": "'"}
)
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vii": "7", "viii": "8"}


def read(value: str, kind: str, property: str) -> tuple[str, str]:
    """A value's words with spaces between them, and a key that it shares with its other spellings."""
    if kind in ("concept", "neighbour", "boolean"):
        word = "_".join(f"{OPAQUE}{property if kind == 'boolean' else ''}{value}".split())
        return word, word
    text = value[: MOST_WORDS * 20].strip()
    if "&" in text:
        text = html.unescape(text)
    pattern = _WORD if text.isascii() else _ANY_WORD
    text = text.lower() if text.isascii() else without_accents(text, casefold=True).translate(_LETTERS)
    if text.isalnum() and len(text) <= MOST_LETTERS and pattern is _WORD:
        return text, text
    if (address := _ADDRESS.fullmatch(text)) or (kind == "url" and text):
        word = ADDRESS + "_".join(unquote(address[1] if address else text).removeprefix("doi.org/").split())
        word = word.rstrip("/")
        return word, word
    if _DECIMAL.fullmatch(text):
        number = text.rstrip("0").rstrip(".")
        return number[:MOST_LETTERS], number
    words = [_NUMERALS.get(word, word[:MOST_LETTERS]) for word in pattern.findall(text.replace("'", ""))]
    del words[MOST_WORDS:]
    if not _DIGIT.search(text):
        return " ".join(words), " ".join(sorted(words))
    # `KX-TG 9333` and `kxtg9333` are one code.
    joined = ["".join(_WORD.findall(code)) for code in _CODE.findall(text) if _DIGIT.search(code)]
    return " ".join(words + [code[:MOST_LETTERS] for code in joined[:10]]), "".join(words)
