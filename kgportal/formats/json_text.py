"""JSON as it is written: numbers keep their spelling, and a repeated key keeps all its values."""

import json
from collections.abc import Sequence
from typing import Any

from kgportal.formats.json_paths import flatten


class _Written(float):
    """A number that compares as one, and shows as the file spelled it: `1.10` may be a version."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


# JMESPath's functions tell a value's type by the name of its class.
_Written.__name__ = "float"


def gather(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """An object in which a repeated key keeps all its values, as a repeated column does."""
    merged = dict(pairs)
    if len(merged) == len(pairs):
        return merged
    lists: dict[str, list[Any]] = {}
    for key, value in pairs:
        lists.setdefault(key, []).append(value)
    return {key: values[0] if len(values) == 1 else list(flatten(values)) for key, values in lists.items()}


DECODER = json.JSONDecoder(
    object_pairs_hook=gather,
    parse_float=_Written,
    parse_constant=lambda word: None if word == "NaN" else word,
    strict=False,
)


def json_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json_text(key)}: {json_text(v)}" for key, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(json_text, value)) + "]"
    return (
        repr(value)
        if type(value) is int or isinstance(value, float)
        else json.dumps(value, ensure_ascii=False)
    )
