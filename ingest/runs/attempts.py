"""One worker's hold on a run."""

import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from ingest import liveness
from ingest.models import Run
from kgportal.cancellation import cancellable
from kgportal.errors import PortalError
from kgportal.models import Project

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 10

Watcher = Callable[[Run], None]


class StoppedError(Exception):
    """The run was cancelled, or given to another worker."""


def this_worker() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def explain(run: Run, error: Exception) -> str:
    """Why a run failed, for its curator. Leaves the connection fit to store that."""
    if isinstance(error, PortalError):
        message = str(error)
    elif isinstance(error, DatabaseError | InterfaceError | OSError):
        message = f"The portal could not read or store its data: {error}"
    else:
        logger.exception("%s failed.", run)
        message = f"An unexpected error stopped the run: {type(error).__name__}: {error}"
    if not connection.in_atomic_block and connection.connection is not None and not connection.is_usable():
        connection.close()
    return message.replace("\0", "")


@dataclass(frozen=True)
class Attempt:
    run: Run
    watcher: Watcher | None = None
    shared: bool = False
    """Whether other workers may be asked to help."""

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
            yield
            # Last, so that workers who share a run hold its row only while they commit.
            self.save()

    @contextmanager
    def ending(self) -> Iterator[None]:
        """Like `writing`, under the project's lock, for the transaction that ends the run."""
        with Project.lock():
            self.save()
            yield

    @contextmanager
    def beating(self, rows: QuerySet[Any] | None = None) -> Iterator[None]:
        """Show that the worker lives, also while it waits for a server or parses a large file.

        A long computation inside the block stops once the run is no longer this attempt's.
        """
        own = self._own() if rows is None else rows
        beat = liveness.beating(lambda: own.update(heartbeat=timezone.now()), HEARTBEAT_SECONDS)
        with beat, cancellable(self._check):
            yield

    def _check(self) -> None:
        if not self._own().exists():
            raise StoppedError

    def _own(self) -> QuerySet[Run]:
        run = self.run
        # After a restore, the same id and attempt can come round again.
        return Run.objects.filter(
            pk=run.pk, status=Run.Status.RUNNING, attempt=run.attempt, started=run.started
        )
