"""Leases let one process at a time do something, such as updating an index, on whichever machine."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from kgportal.jobs.heartbeats import beating, held_here, is_abandoned
from kgportal.models import Lease


class LeaseHeldError(Exception):
    """Another process has the lease."""


def give_up() -> NoReturn:
    raise LeaseHeldError


@contextmanager
def lease(name: str, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait for the lease, and hold it. `waiting` is called meanwhile, and may raise to give up."""
    token = uuid4()
    while not _take(name, token):
        waiting()
        time.sleep(0.25)
    own = Lease.objects.filter(name=name, token=token)
    try:
        with beating(Lease(name=name), lambda: own.update(heartbeat=timezone.now())):
            yield
    finally:
        own.update(token=None)


def _take(name: str, token: UUID) -> bool:
    last, _ = Lease.objects.get_or_create(name=name)
    if last.token and not is_abandoned(last):
        return False
    unchanged = Lease.objects.filter(name=name, token=last.token, heartbeat=last.heartbeat)
    with transaction.atomic():  # So that the heartbeat is read from the clock after any wait for the lock.
        return bool(unchanged.update(token=token, **held_here()))
