"""The two normal forms of a value: its text and its key."""

import re
import unicodedata

_JOINER = re.compile(r"(?<=[^\W_])[-_\u2010\u2011](?=[^\W_])")


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def key_of(text: str) -> str:
    """What spellings of one value share: `Topic-Model` and `topic  model` do, `C` and `C++` do not."""
    # Folding can decompose a letter, whose loose accent would then stand between it and a hyphen.
    folded = clean(clean(text).casefold())
    return " ".join(_JOINER.sub(" ", folded).split())
