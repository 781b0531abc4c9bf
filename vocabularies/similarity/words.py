"""Tokenising and stemming."""

import re
from functools import lru_cache

from kgportal.text import without_accents

STOP_WORDS = frozenset(
    """a an and as at by etc for from in into of on only or the to using with
    das de del della der des di die du e el et fur la le les und y""".split()  # noqa: SIM905
)

# Whatever is not punctuation: `\w` would cut words at the vowel signs of Indic scripts.
WORD = re.compile(r"[^\s\x00-/:-@\[-`{-~\u00a1-\u00bf\u2010-\u205e\u3000-\u303f]+(?:\++|#)?")

_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_RESPELLINGS = [
    # British as American.
    (re.compile(r"(?<=...)([iy])s(?=(?:e[dr]?|ing|ation)$)"), r"\1z"),
    (re.compile(r"(?<=...)our(?=(?:ed|ing|al)?$)"), "or"),
    (re.compile(r"(?<=...)ogu(?:e$|(?=(?:ed|ing)$))"), "og"),
    # Nouns as their verbs, and adverbs as their adjectives.
    (re.compile(r"scription$"), "scribed"),
    (re.compile(r"ification$|ified$"), "ifying"),
    (re.compile(r"(?<=ic)ally$"), ""),
    (re.compile(r"(?<=...al)ly$"), ""),
]
_ACTION = re.compile(
    r"(.{4,}?)(?:at(?:e|ed|ing|ion)|(?<=[iy]z)e|(?<=[ts])ion|(?<=.{5})ment)|(.{3,}?)(?:(?<!e)ed|ing)"
)
# Most words have none of these endings, and need not go through the rules.
_ENDINGS = ("e", "ed", "er", "ing", "ion", "ment", "our", "al", "ly")
_NOT_PLURAL = frozenset({"aids", "news", "series", "species", "windows"})
_PLURALS = {"analyses": "analysis", "corpora": "corpus", "indices": "index", "thesauri": "thesaurus"}


def fold(text: str) -> str:
    """Without letter case and accents."""
    if text.isascii():
        return text.lower()
    return without_accents(text, casefold=True).translate(_STROKED)


@lru_cache(maxsize=1 << 17)
def inflection(word: str) -> tuple[str, bool]:
    """A folded word's stem, and whether its ending makes it name an action (`tagged`, `tagging`).

    Lighter than a search engine's stemmer, which takes `animal` and `animation` for one word. The endings are
    English; words of other languages mostly pass unchanged, and meet through their common beginnings.
    """
    if len(word) < 4 or word in _NOT_PLURAL or not word.isalpha():
        return word, False
    word = _singular(word)
    if not word.endswith(_ENDINGS):
        return word, False
    for pattern, replacement in _RESPELLINGS:
        word = pattern.sub(replacement, word)
    if not (action := _ACTION.fullmatch(word)):
        return word, False
    root = action[1] or action[2]
    doubled = len(root) > 3 and root[-1] == root[-2] != "s"
    return root[:-1] if doubled else root, True


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """What `parse`, `parses`, `parsed` and `parsing` share."""
    root, action = inflection(word)
    return root if action or len(root) < 5 else root.removesuffix("e")


def _singular(word: str) -> str:
    if word in _PLURALS:
        return _PLURALS[word]
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")
