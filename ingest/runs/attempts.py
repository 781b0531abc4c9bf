"""One worker's hold on a run."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from ingest.models import Run
from kgportal.models import Project

HEARTBEAT_SECONDS = 10

Watcher = Callable[[Run], None]


class StoppedError(Exception):
    """The run was cancelled, or given to another worker."""


def this_worker() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


@dataclass(frozen=True)
class Attempt:
    run: Run
    watcher: Watcher | None = None

    def save(self, **values: Any) -> None:
        """Change the run, provided that it is still this attempt's."""
        if not self._own().update(heartbeat=timezone.now(), **values):
            raise StoppedError
        for name, value in values.items():
            setattr(self.run, name, value)
        if self.watcher:
            self.watcher(self.run)

    def report(self, doing: str) -> None:
        self.save(doing=doing)

    @contextmanager
    def writing(self, *, lock: bool = False) -> Iterator[None]:
        """A transaction that fails unless the run is still this attempt's: a stray worker writes nothing."""
        with Project.lock() if lock else transaction.atomic():
            self.save()
            yield

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Show that the worker lives, also while it waits for a server or parses a large file."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(HEARTBEAT_SECONDS):
                with suppress(DatabaseError):  # The next beat may get through; the run itself reports errors.
                    self._own().update(heartbeat=timezone.now())
                connection.close()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _own(self) -> QuerySet[Run]:
        return Run.objects.filter(pk=self.run.pk, status=Run.Status.RUNNING, attempt=self.run.attempt)
