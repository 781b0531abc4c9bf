from collections.abc import Callable
from dataclasses import dataclass, field

from ingest.mapper.notation import Key, Notation, is_ambiguous
from mappings.language.steps.base import Replacements

CONCEPT = "concept"
ID = "id"


@dataclass(frozen=True)
class Settings:
    """What evaluating needs to know beyond the mapping."""

    kinds: dict[str, str]
    """Each property's type, or `concept`."""
    longest: dict[str, int]
    """The most bytes that a value of some kinds can have."""
    date_order: str | None = None
    decimal: str | None = None
    tables: dict[str, Replacements] = field(default_factory=dict)
    """What `lookup` steps read."""
    notation: Callable[[], Notation] = Notation
    """Gives what the whole input shows, which may mean reading it. By default nothing is known."""
    lenient: bool = False
    """Whether a step that would fail the run drops its text instead."""

    def decimal_mark(self, key: Key, text: str) -> str | None:
        """The mark by which to read a text of these columns as a number."""
        if self.decimal or not key or not is_ambiguous(text):
            return self.decimal
        return self.notation().decimal_mark(key, text)
