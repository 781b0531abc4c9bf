"""Sending a task because something changed. If the message is lost, the sweep finds the work."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from django.core.signals import request_finished, request_started
from django.db import connection, transaction
from django.dispatch import receiver

from kgportal.jobs.runner import send_task
from kgportal.models import Process

_request = threading.local()
"""`tasks` are those to send when this thread has answered its request."""


def wake(task: str) -> None:
    """Send a task once for this transaction, after it commits; in a web request, after the response."""
    deliver = _delivery(task)
    if not any(each[1] is deliver for each in connection.run_on_commit):
        transaction.on_commit(deliver, robust=True)


@cache
def _delivery(task: str) -> Callable[[], None]:
    def deliver() -> None:
        # With no portal running, messages would only pile up. One that starts looks for work itself.
        if not Process.objects.exists():
            return
        if (later := getattr(_request, "tasks", None)) is None:
            send_task(task)
        else:
            later.add(task)

    return deliver


@receiver(request_started)
def hold_tasks(**signal: Any) -> None:
    _request.tasks = getattr(_request, "tasks", None) or set()


@receiver(request_finished)
def send_held_tasks(**signal: Any) -> None:
    tasks, _request.tasks = getattr(_request, "tasks", None), None
    for task in sorted(tasks or ()):
        send_task(task)
