"""How a long computation, far below the job that started it, learns that the job was cancelled."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

SECONDS_BETWEEN_CHECKS = 0.5

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


class StoppedError(Exception):
    """The job was cancelled or deleted, or its worker was given up for dead."""


@contextmanager
def cancellable(check: Callable[[], None]) -> Iterator[None]:
    """Within the block, `stop_if_cancelled` calls `check`, which raises to stop the work."""
    due = time.monotonic() + SECONDS_BETWEEN_CHECKS

    def check_if_due() -> None:
        nonlocal due
        if time.monotonic() >= due:
            check()
            due = time.monotonic() + SECONDS_BETWEEN_CHECKS

    token = _check.set(check_if_due)
    try:
        yield
    finally:
        _check.reset(token)


def stop_if_cancelled() -> None:
    """Cheap enough to call in a loop. Outside a `cancellable` block it does nothing."""
    _check.get()()
