"""What every fetcher takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Landed:
    """A file in the landing layer, byte for byte as it was fetched."""

    name: str
    checksum: str
    size: int


@dataclass(frozen=True)
class Fetched:
    """Everything that a source holds now. An incremental harvest includes the pages of earlier ones."""

    files: list[Landed]
    state: dict[str, Any] = field(default_factory=dict)
    """What the next fetch should know, as JSON: validators, or the date to harvest from."""
    skipped: list[str] = field(default_factory=list)
    """Files that an `exclude` pattern left out."""
    read: dict[str, Any] = field(default_factory=dict)
    """Reading options that the protocol implies. The source's own take precedence."""
    separate: bool = False
    """Whether the files stand apart, as in a folder, rather than being the pages of one list."""


@dataclass(frozen=True)
class FetchContext:
    folder: Path | None = None
    """What relative paths start from: the folder of the project that the source was loaded from."""
    trusted: bool = False
    """Whether the operator gave these settings, by `kgportal load`, rather than a signed-in user."""
    previous: Fetched | None = None
    """What the published run fetched, if it did so with the same settings."""
    tick: Callable[[str], None] = lambda doing: None
    """Called for each file or page. It raises if the run was cancelled."""
