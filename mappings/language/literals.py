"""Canonical text as the JSON value that it stands for."""

import math
import re

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def typed(text: str, kind: str) -> int | float | bool | str:
    """Text that does not fit its kind, as after a property's type was changed, stays text."""
    if kind in ("integer", "number") and _INTEGER.fullmatch(text):
        return int(text)
    if kind == "number" and _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    if kind == "boolean" and text in ("true", "false"):
        return text == "true"
    return text
