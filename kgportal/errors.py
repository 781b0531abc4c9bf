"""The errors that users are meant to read. Pages, the API and the command show their text as it is."""

from collections.abc import Iterable
from difflib import get_close_matches


class PortalError(Exception):
    """Something that the user can put right. The message names the place and the cause."""


class ConflictError(PortalError):
    """Someone else got there first, or later work depends on what would change."""


class BusyError(Exception):
    """Another change holds the database for longer than a request may wait. The input is not at fault."""

    retry_after = 30


class NotReadyError(BusyError):
    """The answer is still being worked out in the background."""

    retry_after = 2


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with its leading space, to add to a message about an unknown name; or nothing."""
    spellings = {option.casefold(): option for option in known}
    close = get_close_matches(name.casefold(), spellings, n=1)
    return f" Did you mean '{spellings[close[0]]}'?" if close else ""
