"""Regular expressions that users write. Each use has a time limit, so none can hang a worker."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import prod

import regex

from kgportal.errors import PortalError
from kgportal.text import plain

SECONDS = 1.0
MOST_REPEATS = 100_000
"""Compiling writes counted repeats out, and has no time limit of its own."""

_PIECE = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|.", regex.DOTALL)
_COMMENTED = regex.compile(r"\(\?(?:#|\w*x)")


class Pattern:
    def __init__(self, text: str, *, ignore_case: bool = False) -> None:
        self.text = text
        if _written_out(text) > MOST_REPEATS:
            raise PortalError(f"The pattern '{text[:80]}' repeats too much. Lower the counts in its braces.")
        try:
            self._compiled = regex.compile(text, regex.IGNORECASE if ignore_case else 0)
        except (regex.error, RecursionError, OverflowError) as error:
            raise PortalError(f"'{text}' is not a valid regular expression: {error}.") from None

    def found_in(self, value: str) -> bool:
        try:
            return self._compiled.search(value, timeout=SECONDS) is not None
        except (TimeoutError, MemoryError):
            raise self._too_slow(value) from None

    def covers(self, value: str) -> bool:
        try:
            return self._compiled.fullmatch(value, timeout=SECONDS) is not None
        except (TimeoutError, MemoryError):
            raise self._too_slow(value) from None

    def replace(self, value: str, replacement: str) -> str:
        r"""`\1` in the replacement stands for the first group."""
        with self._limited(value):
            try:
                return self._compiled.sub(replacement, value, timeout=SECONDS)
            except (regex.error, IndexError) as error:
                raise PortalError(f"'{replacement}' cannot replace '{self.text}': {error}.") from None

    def split(self, value: str) -> list[str]:
        with self._limited(value):
            return self._compiled.split(value, timeout=SECONDS)[:: self._compiled.groups + 1]

    def extract(self, value: str) -> list[str]:
        """Each match, or its first group if the pattern has one."""
        group = min(self._compiled.groups, 1)
        with self._limited(value):
            return [found[group] or "" for found in self._compiled.finditer(value, timeout=SECONDS)]

    @contextmanager
    def _limited(self, value: str) -> Iterator[None]:
        try:
            yield
        except (TimeoutError, MemoryError):
            raise self._too_slow(value) from None

    def _too_slow(self, value: str) -> PortalError:
        return PortalError(f"The pattern '{self.text}' takes too long on '{value[:80]}'. Simplify it.")


def _written_out(text: str) -> int:
    """About how long the pattern is once its counted repeats are written out."""
    if _COMMENTED.search(text):
        # Spaces and comments hide what a count applies to, so each is taken to repeat all the others.
        counts = regex.findall(r"\{(\d{1,12})", regex.sub(r"\s", "", text))
        hidden = regex.findall(r"\{(\d{1,12})", regex.sub(r"#.*|\s", "", text))
        return max(prod(max(int(count), 1) for count in each) for each in (counts, hidden))
    groups: list[list[int]] = [[0]]
    for piece in _PIECE.finditer(text):
        if piece[0] == "(":
            groups.append([0])
        elif piece[0] == ")" and len(groups) > 1:
            inner = sum(groups.pop())
            groups[-1].append(inner)
        elif piece[1]:
            groups[-1][-1] *= max(int(piece[1][:12]), 1)
        else:
            groups[-1].append(1)
    return sum(map(sum, groups))


@lru_cache(maxsize=1024)
def compiled(text: str) -> Pattern:
    return Pattern(text)


@lru_cache(maxsize=1024)
def rule_pattern(text: str) -> Pattern:
    """A table's pattern, which must cover a whole value, in any letter case."""
    return Pattern(text, ignore_case=True)


class RulePatterns:
    """A table's patterns in order. It holds them compiled, since a large table would overflow the cache."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [rule_pattern(each) for each in patterns]

    def first(self, text: str) -> str | None:
        """The first that covers the text, as it is written or with plain spaces, quotes and dashes."""
        simple = plain(text)
        for pattern in self._patterns:
            if pattern.covers(text) or (simple != text and pattern.covers(simple)):
                return pattern.text
        return None


@lru_cache(maxsize=32)
def rule_patterns(patterns: tuple[str, ...]) -> RulePatterns:
    return RulePatterns(patterns)
