"""A worker's claim on a run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ingest.models import Run
from kgportal.jobs.claims import Claim
from kgportal.models import Project

MOST_ATTEMPTS = 3

Watcher = Callable[[Run], None]


class Attempt(Claim[Run]):
    """`watcher` sees each change to the run. `shared` says whether other workers may make its parts."""

    def __init__(self, run: Run, watcher: Watcher | None = None, *, shared: bool = False) -> None:
        super().__init__(run)
        self.run, self.watcher, self.shared = run, watcher, shared

    def save(self, **values: Any) -> None:
        super().save(**values)
        if self.watcher:
            self.watcher(self.run)

    @contextmanager
    def ending(self) -> Iterator[None]:
        """Like `writing`, under the project's lock, for the transaction that ends the run."""
        with Project.lock():
            self.save()
            yield
