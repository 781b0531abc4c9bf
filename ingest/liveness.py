"""How a worker shows that it lives, and how others tell that it has gone."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.db import DatabaseError, connection
from django.utils import timezone

SILENCE = timedelta(seconds=90)
"""Longer than a beat may wait for SQLite's lock."""


@contextmanager
def beating(beat: Callable[[], object], seconds: float) -> Iterator[None]:
    """Call `beat` at intervals while the block runs, in a thread with its own connection."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            with suppress(DatabaseError):  # The next beat may get through.
                beat()
            connection.close()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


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
