import re
from collections.abc import Iterable

from kgportal.errors import ConflictError, PortalError

_NAME = re.compile(r"\w([\w .+()-]{0,98}[\w+)])?")


def check_name(noun: str, name: str, taken: Iterable[str]) -> None:
    """Check a new name for something that a project folder holds as a file, on any file system."""
    if not _NAME.fullmatch(name):
        raise PortalError(
            f"'{name}' cannot name a {noun}. Use up to 100 letters, digits, spaces, hyphens, underscores "
            "and dots, starting and ending with a letter or digit."
        )
    for other in taken:
        if other.casefold() == name.casefold():
            raise ConflictError(f"There is already a {noun} named '{other}'.")


class UniqueNames:
    """Hands out each name once. With `fold`, names that differ only in case count as one."""

    def __init__(self, taken: Iterable[str] = (), *, fold: bool = False) -> None:
        self._key = str.casefold if fold else str
        self._taken = set(map(self._key, taken))

    def new(self, wanted: str) -> str:
        name, number = wanted, 1
        while self._key(name) in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(self._key(name))
        return name
