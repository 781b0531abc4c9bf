from dataclasses import dataclass, field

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
