"""One process at a time does a job, whichever machine it runs on."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn
from uuid import uuid4

from django.utils import timezone

from ingest.liveness import beating, is_gone, is_silent
from ingest.models import Turn
from ingest.runs.attempts import HEARTBEAT_SECONDS, this_worker


class BusyError(Exception):
    """Another process has the turn."""


def give_up() -> NoReturn:
    raise BusyError


@contextmanager
def turn(job: str, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait until nobody else does the job. `waiting` is called meanwhile, and may raise to give up."""
    holder = f"{this_worker()}:{uuid4().hex}"
    while not _take(job, holder):
        waiting()
        time.sleep(0.25)
    own = Turn.objects.filter(job=job, holder=holder)
    try:
        with beating(lambda: own.update(heartbeat=timezone.now()), HEARTBEAT_SECONDS):
            yield
    finally:
        own.update(holder="")


def _take(job: str, holder: str) -> bool:
    last, _ = Turn.objects.get_or_create(job=job)
    if last.holder and not is_gone(last.holder.rsplit(":", 1)[0]) and not is_silent(last.heartbeat):
        return False
    return bool(
        Turn.objects.filter(job=job, holder=last.holder).update(holder=holder, heartbeat=timezone.now())
    )
