"""The problems that validation has found."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kgportal.formats.documents import Document, Problem

ROWS_TRIED = 10_000
"""How many rows of a source are checked while a request waits."""


@dataclass
class Report:
    errors: list[Problem] = field(default_factory=list)
    """What would fail a run."""
    warnings: list[Problem] = field(default_factory=list)
    """What a run would lose or leave unused."""
    records: int = 0
    """How many rows were tried."""

    def add(
        self, document: Document, errors: Iterable[Problem] = (), warnings: Iterable[Problem] = ()
    ) -> None:
        """Take in problems, each at its place in the document."""
        self.errors = list(dict.fromkeys([*self.errors, *map(document.located, errors)]))
        self.warnings = list(dict.fromkeys([*self.warnings, *map(document.located, warnings)]))

    def include(self, other: "Report") -> None:
        self.errors += other.errors
        self.warnings += other.warnings
        self.records += other.records
