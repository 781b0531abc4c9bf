"""The words of a text, as search indexes and seeks them."""

import re

from kgportal.columnar.engine import Session
from kgportal.text import without_accents

LONGEST_WORD = 60
LONGEST_SORT_NAME = 200

# Chinese and Japanese have no spaces, so each character is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]{{1,{LONGEST_WORD}}}")
_ASCII_FOLDED = bytes(ord(chr(n).lower()) if n < 128 and chr(n).isalnum() else 32 for n in range(256))


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    if text.isascii():
        found = text.encode().translate(_ASCII_FOLDED).decode().split()
        if len(text) <= LONGEST_WORD or max(map(len, found), default=0) <= LONGEST_WORD:
            return found
    return _WORD.findall(without_accents(text, casefold=True))


def with_words(db: Session, relation: str) -> str:
    """A relation with one more column: the `words` of its column `text`. Python does all but ASCII."""
    is_ascii = "strlen(text) = length(text)"
    # Most texts only need splitting, which takes half the time.
    found = f"""if(strlen(text) <= {LONGEST_WORD} AND regexp_full_match(text, '[a-zA-Z0-9]+( [a-zA-Z0-9]+)*'),
        string_split(lower(text), ' '), regexp_extract_all(lower(text), '[a-z0-9]{{1,{LONGEST_WORD}}}'))"""
    sql = f"SELECT *, {found} AS words FROM {relation} WHERE {is_ascii}"
    if others := db.column(f"SELECT DISTINCT text FROM {relation} WHERE NOT {is_ascii}"):
        split = db.table({"text": "TEXT", "words": "TEXT[]"}, ((text, words(text)) for text in others))
        sql += f" UNION ALL FROM {relation} JOIN {split} USING (text)"
    return f"({sql})"


def sort_name(name: str) -> str:
    return " ".join(words(name))[:LONGEST_SORT_NAME]
