"""What the checks of a vocabulary give."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """The kinds of problem, in the order in which they are listed."""

    UNLABELLED = "unlabelled"
    MARKUP = "markup"
    JUNK = "junk"
    DUPLICATE = "duplicate"
    DOUBLE = "double"
    CYCLE = "cycle"
    REDUNDANT = "redundant"
    CLASH = "clash"
    PREFERRED = "preferred"
    OVERLAP = "overlap"
    UNUSED = "unused"


class Fix(NamedTuple):
    """What to do to the first of a finding's concepts."""

    action: str
    concept: str = ""
    """The URI of the concept to merge it into, to put it under or to match it with."""
    label: str = ""
    """The text that it is to have."""
    property: str = ""
    """The kind of label or link concerned, by its name in SKOS."""
    language: str = ""
    old: str = ""
    """The text, or the link's target, that goes."""


class Finding(NamedTuple):
    kind: str
    concepts: tuple[str, ...]
    """Their URIs, beginning with the one that the fix changes."""
    fix: Fix
    reason: str
    confidence: float
    """How likely a curator is to want the fix."""
