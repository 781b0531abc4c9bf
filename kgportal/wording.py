"""Pieces of sentences for users."""

from collections.abc import Sequence
from os.path import commonprefix


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def from_difference(texts: Sequence[str], room: int) -> list[str]:
    """Texts that are to be cut to some length, less a shared start with which they would look alike."""
    shared = commonprefix([text for text in texts if text])  # noqa: RUF071
    if len(shared) < room // 2 or max(map(len, texts)) <= room:
        return list(texts)
    latest = len(shared) - room // 4
    start = shared.rfind(" ", latest - room // 4, latest) + 1 or latest
    return [text and f"…{text[start:]}" for text in texts]
