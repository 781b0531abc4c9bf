"""Running commands note their services in the database, since not every broker can list its workers."""

import logging
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.db import Error, connection
from django.utils import timezone

from kgportal import __version__
from kgportal.models import Process

logger = logging.getLogger(__name__)

BEAT_SECONDS = 20
REMEMBERED = timedelta(hours=1)
"""How long a process that ended without a word stays on the status page."""


@contextmanager
def present(kinds: Sequence[Process.Kind]) -> Iterator[None]:
    done = threading.Event()
    thread = threading.Thread(target=_beat, args=(kinds, done), daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        # A database that is busy or down must not hold up the end.
        thread.join(1)


def _beat(kinds: Sequence[Process.Kind], done: threading.Event) -> None:
    started = timezone.now()
    while not done.is_set():
        try:
            _note(kinds, started)
        except Error as error:
            logger.warning("The database does not answer: %s", error)
        connection.close()
        done.wait(BEAT_SECONDS)
    with suppress(Error):
        Process.objects.filter(host=socket.gethostname(), pid=os.getpid()).delete()
    connection.close()


def _note(kinds: Sequence[Process.Kind], started: datetime) -> None:
    now = timezone.now()
    own = {"host": socket.gethostname(), "pid": os.getpid(), "version": __version__, "started": started}
    Process.objects.bulk_create(
        [Process(kind=kind, seen=now, **own) for kind in kinds],
        update_conflicts=True,
        unique_fields=["host", "pid", "kind"],
        update_fields=["version", "started", "seen"],
    )
    Process.objects.filter(seen__lt=now - REMEMBERED).delete()
