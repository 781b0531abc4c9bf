"""Code that reads a file says where and why it failed; its caller adds which file."""

from collections.abc import Iterator
from contextlib import contextmanager

from kgportal.errors import PortalError


class PlaceError(PortalError):
    """An error at a place in a file, such as `line 3` or `row 7`."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(place, cause)

    def __str__(self) -> str:
        place, cause = self.args
        return f"{place[:1].upper()}{place[1:]}: {cause}"


@contextmanager
def errors_in_file(file: str) -> Iterator[None]:
    """Put the file's name before the message of any error from the block."""
    try:
        yield
    except PlaceError as error:
        place, cause = error.args
        raise PortalError(f"{file}, {place}: {cause}") from error
    except PortalError as error:
        raise PortalError(f"{file}: {error}") from error
