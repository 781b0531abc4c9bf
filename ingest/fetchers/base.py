"""What every fetcher takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ingest.landing import Landed

if TYPE_CHECKING:  # It brings pydantic, which loading the models does not need.
    from ingest.fetchers.spec import FetchSpec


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
    notes: list[str] = field(default_factory=list)
    """Problems that did not fail the fetch, as sentences. The run shows them as warnings."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """The reverse of `dataclasses.asdict`."""
        return replace(cls(**stored), files=[Landed(**file) for file in stored["files"]])


@dataclass(frozen=True)
class FetchContext:
    folder: Path | None = None
    """What relative paths start from: the folder of the project that the source was loaded from."""
    trusted: bool = False
    """Whether the operator gave these settings, by `kgportal load`, rather than a signed-in user."""
    previous: Fetched | None = None
    """What the published run fetched, if it did so with the same settings."""
    first_pages: int | None = None
    """For a preview: a list that comes in pages may stop after this many. A run never sets it."""
    tick: Callable[[str], None] = lambda doing: None
    """Called for each file or page. It raises if the run was cancelled."""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Variables' values and written-out keys, each with a name to show instead. `fetch` fills this in."""


class Fetcher(ABC):
    """One way to get a source's bytes. In the `spec` that it is given, `_env` keys are already replaced."""

    def address(self, spec: "FetchSpec") -> str | None:
        """Where the source's variables would be sent, if anywhere."""
        return None

    def check(self, spec: "FetchSpec", context: FetchContext) -> list[str]:
        """The problems that can be known without fetching."""
        return []

    @abstractmethod
    def fetch(self, spec: "FetchSpec", context: FetchContext) -> Fetched:
        """Land everything that the source holds, or raise `PortalError`; never give a part of it."""
