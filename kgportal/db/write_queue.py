"""A fair queue for SQLite's one write lock.

SQLite keeps no queue: whoever finds the lock taken sleeps and retries, so a run that begins each
transaction as it ends the last can starve curators for seconds. Here a writer holds a file lock while it
waits, and the run's next transaction has to wait for that.

Workers and commands wait for as long as it takes. A web request gives up: see `limited_wait`.
"""

import fcntl
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from kgportal.errors import BusyError

logger = logging.getLogger(__name__)

WARN_AFTER = 30
"""Seconds."""

_limit: ContextVar[float | None] = ContextVar("limit", default=None)


def install(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    if connection.vendor == "sqlite" and _queued not in connection.execute_wrappers:
        # First, since an `execute_wrapper` block that is open now removes the last.
        connection.execute_wrappers.insert(0, _queued)


@contextmanager
def limited_wait(seconds: float) -> Iterator[None]:
    """Within the block, a write that has waited so long for the lock raises `BusyError`."""
    token = _limit.set(seconds)
    try:
        yield
    finally:
        _limit.reset(token)


class _Wait:
    def __init__(self) -> None:
        self.started, self.warned = time.monotonic(), False

    def pause(self) -> None:
        waited, limit = time.monotonic() - self.started, _limit.get()
        if limit is not None and waited >= limit:
            raise BusyError(
                "The portal is busy with a large change, so this was not saved. Try again shortly."
            )
        if waited >= WARN_AFTER and not self.warned:
            logger.warning("Waiting for another process, which has been writing to the database for a while.")
            self.warned = True
        time.sleep(0.002 if waited < 1 else 0.05)


def _queued(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    connection = context["connection"]
    # A transaction has the lock already, and part of a batch may have been written when it fails.
    if many or connection.connection.in_transaction:
        return execute(sql, params, many, context)
    wait = _Wait()
    with _front_of_queue(connection, wait) if sql == "BEGIN IMMEDIATE" else nullcontext():
        while True:
            try:
                return execute(sql, params, many, context)
            except OperationalError as error:
                if getattr(error.__cause__, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                    raise
            wait.pause()


@contextmanager
def _front_of_queue(connection: BaseDatabaseWrapper, wait: _Wait) -> Iterator[None]:
    with Path(f"{connection.settings_dict['NAME']}-turn").open("ab") as lock_file:
        while True:
            try:
                fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                wait.pause()
        try:
            yield
        finally:
            # Closing would not be enough if another thread had forked meanwhile.
            fcntl.flock(lock_file, fcntl.LOCK_UN)
