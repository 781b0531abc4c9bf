"""A limit on the depth of JSON, to protect recursive code from a stack overflow."""

from collections.abc import Iterator
from typing import Any

DEEPEST = 100
TOO_DEEP = f"is nested more than {DEEPEST} levels deep"


def levels(document: object) -> Iterator[list[Any]]:
    """The keys and values of parsed JSON, a level at a time. Raises RecursionError past the deepest."""
    level: list[Any] = [document]
    for _ in range(DEEPEST + 1):
        yield level
        below: list[Any] = []
        for each in level:
            if isinstance(each, dict):
                below += [*each, *each.values()]
            elif isinstance(each, list):
                below += each
        if not below:
            return
        level = below
    raise RecursionError
