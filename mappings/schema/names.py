"""What a new type, property or relation may be called. Names that a portal or a folder holds already stay."""

from collections.abc import Iterable

from kgportal.errors import ConflictError, PortalError


def is_usable(name: str) -> bool:
    """A name becomes part of addresses, and of the file and column names of exports."""
    return name.isprintable() and any(map(str.isalnum, name)) and not {"", ".", ".."} & set(name.split("/"))


def check_new_name(noun: str, name: str, taken: Iterable[str]) -> None:
    if not is_usable(name):
        raise PortalError(f"'{name}' cannot name a {noun}. Use words, such as Lesson or taught_by.")
    for other in taken:
        if other.casefold() == name.casefold():
            raise ConflictError(f"There is already a {noun} named '{other}'. Use that, or another name.")
