from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from kgportal.errors import PortalError


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    """Where the project knowingly differs from what OntoWeaver does."""
    unconverted: list[str] = field(default_factory=list)
    """The parts of the mapping that the project lacks."""

    def note(self, place: str, text: str) -> None:
        if (line := f"{place}: {text}") not in self.notes:
            self.notes.append(line)

    @contextmanager
    def converting(self, place: str) -> Iterator[None]:
        """A PortalError inside names the part as unconverted, and the others go on."""
        try:
            yield
        except PortalError as error:
            self.unconverted.append(f"{place}: {error}")
