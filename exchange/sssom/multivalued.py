r"""Cells with several values. A `|` parts them; within a value it is `\|`, and a backslash may be `\\`."""

import re
from collections.abc import Iterable

_VALUE = re.compile(r"(?:\\[\\|]|[^|])+")


def split_values(cell: str) -> list[str]:
    return [re.sub(r"\\([\\|])", r"\1", value).strip() for value in _VALUE.findall(cell)]


def join_values(values: Iterable[str]) -> str:
    """A backslash is doubled only where it could be taken for an escape, which SSSOM 1.0 does not know."""
    return "|".join(re.sub(r"\||\\(?=[\\|]|\Z)", r"\\\g<0>", value) for value in values)
