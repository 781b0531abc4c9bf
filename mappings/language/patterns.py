"""Regular expressions that users write. Each use has a time limit, so none can hang a worker."""

from functools import lru_cache

import regex

from kgportal.errors import PortalError

SECONDS = 1.0


class Pattern:
    def __init__(self, text: str, *, ignore_case: bool = False) -> None:
        self.text = text
        try:
            self._compiled = regex.compile(text, regex.IGNORECASE if ignore_case else 0)
        except (regex.error, RecursionError, OverflowError) as error:
            raise PortalError(f"'{text}' is not a valid regular expression: {error}.") from None

    def found_in(self, value: str) -> bool:
        try:
            return self._compiled.search(value, timeout=SECONDS) is not None
        except TimeoutError:
            raise self._too_slow(value) from None

    def covers(self, value: str) -> bool:
        try:
            return self._compiled.fullmatch(value, timeout=SECONDS) is not None
        except TimeoutError:
            raise self._too_slow(value) from None

    def _too_slow(self, value: str) -> PortalError:
        return PortalError(f"The pattern '{self.text}' takes too long on '{value[:80]}'. Simplify it.")


@lru_cache(maxsize=1024)
def rule_pattern(text: str) -> Pattern:
    """A table's pattern, which must cover a whole value, in any letter case."""
    return Pattern(text, ignore_case=True)
