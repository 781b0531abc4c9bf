"""How a worker shows that it lives, and how others tell that it has gone.

On SQLite a heartbeat waits for the one write lock, however long a transaction holds it. Meanwhile it locks
a file in the home folder, which shows that the worker is alive although its row is silent.
"""

import fcntl
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import Error, connection, transaction
from django.utils import timezone

from kgportal.models.jobs import Held

SECONDS_BETWEEN_BEATS = 2.0
SILENCE = timedelta(seconds=90)


def this_worker() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def held_here() -> dict[str, str | datetime]:
    """The fields that make a row this process's."""
    return {"worker": this_worker(), "heartbeat": timezone.now()}


@contextmanager
def repeating(action: Callable[[], object], seconds: float, *, at_once: bool = False) -> Iterator[None]:
    """While the block runs, a thread with its own connection calls `action` at intervals."""
    done = threading.Event()

    def repeat() -> None:
        pause = 0 if at_once else seconds
        while not done.wait(pause):
            action()
            connection.close()
            pause = seconds

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def beating(row: Held, renew: Callable[[], object]) -> Iterator[None]:
    """While the block runs, call `renew` at intervals, in a transaction, to store the heartbeat of `row`."""
    marker = _marker(row)

    def beat() -> None:
        waiting = _locked(marker) if connection.vendor == "sqlite" else nullcontext()
        with suppress(Error, OSError), waiting, transaction.atomic():  # The next beat may get through.
            renew()

    try:
        with repeating(beat, SECONDS_BETWEEN_BEATS):
            yield
    finally:
        marker.unlink(missing_ok=True)


def is_abandoned(row: Held) -> bool:
    """Act on the answer only if the stored heartbeat is still the one in `row`."""
    return is_gone(row.worker) or (is_silent(row.heartbeat) and not _is_locked(_marker(row)))


def is_gone(worker: str) -> bool:
    """Whether `HOST:PID` is a process of this machine that has ended."""
    host, _, process = worker.rpartition(":")
    if host == socket.gethostname():
        try:
            os.kill(int(process), 0)
        except ProcessLookupError:
            return True
        except PermissionError:
            pass
    return False


def is_silent(heartbeat: datetime | None) -> bool:
    return heartbeat is None or heartbeat < timezone.now() - SILENCE


def _marker(row: Held) -> Path:
    return settings.KGPORTAL_HOME / f"heartbeat-{row._meta.label_lower}-{row.pk}"


@contextmanager
def _locked(marker: Path) -> Iterator[None]:
    with marker.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            marker.unlink(missing_ok=True)


def _is_locked(marker: Path) -> bool:
    try:
        with suppress(FileNotFoundError), marker.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
