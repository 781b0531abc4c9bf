"""Canonical text as the JSON value that it stands for."""

import re
import sys

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_ZERO = re.compile(r"[-0.]+")


def _fits_float(text: str) -> bool:
    return sys.float_info.min <= abs(float(text)) <= sys.float_info.max


def typed(text: str, kind: str) -> int | float | bool | str:
    """Text that does not fit its kind, as after a property's type was changed, or a float, stays text."""
    if kind in ("integer", "number") and _INTEGER.fullmatch(text):
        return int(text)
    if kind == "number" and _NUMBER.fullmatch(text) and (_ZERO.fullmatch(text) or _fits_float(text)):
        return float(text)
    if kind == "boolean" and text in ("true", "false"):
        return text == "true"
    return text
