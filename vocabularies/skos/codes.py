"""The code that ends a concept's URI, and the text that it encodes."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from kgportal.text import clean

_PLUSES_IN_NAMES = re.compile(
    r"""(
        (?<=[^\W\d_])\+\+(?![^\W\d_])   # Notepad++, C++11
      | (?<=\b[^\W\d_])\+\+             # C++Builder
    )""",
    re.VERBOSE,
)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")


def code_of(uri: str) -> str:
    """The last segment of a URI, or of a URN."""
    trimmed = uri.rstrip("/#")
    cut = max(trimmed.rfind("/"), trimmed.rfind("#"))
    return trimmed[(cut if cut >= 0 else trimmed.rfind(":")) + 1 :]


def decoded(code: str) -> str:
    """The text that a code spells: `Övdalian` for `%C3%96vdalian`, and `10 languages` for `10+languages`.

    A code that is not encoded, such as `C++` or `100%`, is its own text.
    """
    if "%" not in code and "+" not in code:
        return code
    try:
        return _CONTROLS.sub(" ", unquote(_with_spaces(code), errors="strict"))
    except UnicodeDecodeError:
        return code


def _with_spaces(code: str) -> str:
    """Forms encode a space as `+`, but other encoders leave a real plus as it is."""
    if re.search("%20|[:/]", code):  # A form would have encoded these differently.
        return code
    if "%2b" in code.lower():
        return code.replace("+", " ")
    if "%" not in code and code.find("+") == len(code) - 1:  # LGBTQ+
        return code
    pieces = _PLUSES_IN_NAMES.split(code)
    return "".join(piece if place % 2 else piece.replace("+", " ") for place, piece in enumerate(pieces))


def own_code(uri: str, notations: Iterable[str] = ()) -> str:
    """A code with a slash, such as `video/JPEG`, is more than the last segment. A notation can tell that."""
    whole = (text for text in notations if "/" in text and unquote(uri).endswith(f"/{text}"))
    return next(whole, "") or code_of(uri)


def stand_in_label(uri: str, notations: Iterable[str] = ()) -> str:
    """What a concept without a label goes by: its decoded code."""
    code = own_code(uri, notations)
    return " ".join(clean(decoded(code)).split()) or code
