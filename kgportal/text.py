"""The normal forms of a value, from the strictest to the loosest: clean text, spelling and key."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
_JOINER = re.compile(r"[-_\u2010\u2011](?<=[^\W_].)(?=[^\W_])")
_INVISIBLE = (
    "\u00ad\u200b\u200c\u200d\u2060\ufeff"  # Where a word may or may not break or join
    "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"  # The direction of writing
)
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bb\u02bc\u00b4\u2032`", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys(_INVISIBLE, "")
    | {"\u2026": "..."}
)


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def plain(text: str) -> str:
    """As a keyboard types it: straight quotes, hyphens for dashes, single spaces, and no invisible marks."""
    return " ".join(clean(text.translate(_TYPOGRAPHY)).split())


def spelling_of(text: str) -> str:
    """A text apart from letter case, white space and joining hyphens. Rules are stored under it.

    `Topic-Model` and `topic  model` have one spelling; `C` and `C++` do not.
    """
    # Folding can decompose a letter, whose loose accent would then stand between it and a hyphen.
    folded = text.lower() if text.isascii() else clean(clean(text).casefold())
    if "-" in folded or "_" in folded or not folded.isascii():
        folded = _JOINER.sub(" ", folded)
    return " ".join(folded.split())


def key_of(text: str) -> str:
    """What values are matched by: their spelling, apart from typography and from `https` for `http`."""
    key = spelling_of(text)
    if not key.isascii() or "`" in key:
        key = spelling_of(plain(key)) or key
    return without_tls(key)


def without_tls(address: str) -> str:
    return f"http://{address[8:]}" if address.startswith("https://") else address


def without_accents(text: str, *, casefold: bool = False) -> str:
    """Ligatures and the like are spelled out too. Stored search words are made with it."""
    decomposed = unicodedata.normalize("NFKD", text)
    return _ACCENTS.sub("", decomposed.casefold() if casefold else decomposed)
