"""What the full-text index holds. Words are made here, so that every database finds the same.

A mark is a token beginning with §, which no text can give. Marks stand for a record's types, sources and
terms, so that one full-text query answers both the words and the filters.
"""

import re
from hashlib import blake2b

from kgportal.text import without_accents

LONGEST_WORD = 60

# Chinese and Japanese have no spaces, so each character is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]{{1,{LONGEST_WORD}}}")
_ASCII_FOLDED = bytes(ord(chr(n).lower()) if n < 128 and chr(n).isalnum() else 32 for n in range(256))

HIDDEN = "§h"
TYPE, SOURCE, TERM = "§y", "§s", "§t"


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    if text.isascii():
        found = text.encode().translate(_ASCII_FOLDED).decode().split()
        if len(text) <= LONGEST_WORD or max(map(len, found), default=0) <= LONGEST_WORD:
            return found
    return _WORD.findall(without_accents(text, casefold=True))


def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=8).digest()


def match(text: str) -> str:
    """The mark of a node that an edge's `match` with this text would find."""
    return f"§m{digest(text).hex()}"


def added(uri: str) -> str:
    return f"§a{digest(uri).hex()}"


def removed(uri: str) -> str:
    return f"§r{digest(uri).hex()}"


def numbers(marks: str, kind: str) -> list[int]:
    """The ids of the types, sources or terms among an entry's marks."""
    return [int(mark[2:]) for mark in marks.split() if mark.startswith(kind)]
