"""Running commands note their services in the database, since not every broker can list its workers."""

import logging
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial

from django.db import Error, connection
from django.utils import timezone

from kgportal import __version__
from kgportal.jobs.heartbeats import repeating
from kgportal.models import Process

logger = logging.getLogger(__name__)

BEAT_SECONDS = 20
REMEMBERED = timedelta(hours=1)
"""How long a process that ended without a word stays on the status page."""


@contextmanager
def present(kinds: Sequence[Process.Kind]) -> Iterator[None]:
    try:
        with repeating(partial(_beat, kinds, timezone.now()), BEAT_SECONDS, at_once=True):
            yield
    finally:
        # In a thread, since a database that is busy or down must not hold up the end.
        leaving = threading.Thread(target=_leave, daemon=True)
        leaving.start()
        leaving.join(1)


def _beat(kinds: Sequence[Process.Kind], started: datetime) -> None:
    now = timezone.now()
    own = {"host": socket.gethostname(), "pid": os.getpid(), "version": __version__, "started": started}
    try:
        Process.objects.bulk_create(
            [Process(kind=kind, seen=now, **own) for kind in kinds],
            update_conflicts=True,
            unique_fields=["host", "pid", "kind"],
            update_fields=["version", "started", "seen"],
        )
        Process.objects.filter(seen__lt=now - REMEMBERED).delete()
    except Error as error:
        logger.warning("The database does not answer: %s", error)


def _leave() -> None:
    with suppress(Error):
        Process.objects.filter(host=socket.gethostname(), pid=os.getpid()).delete()
    connection.close()
