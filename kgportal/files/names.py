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
