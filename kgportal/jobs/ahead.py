"""Working out a job's next items in a thread, while its own thread waits for the database."""

import sys
import threading
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from queue import Empty, Full, Queue
from typing import Any, TypeVar

from kgportal.jobs.cancellation import StoppedError, cancellable, stop_if_cancelled

T = TypeVar("T")

MOST_READY = 3
SWITCH_SECONDS = 0.001
"""For the whole process. After each of the database's replies, a job would wait 5 ms for the interpreter."""
_POLL_SECONDS = 0.1
_SECONDS_TO_END = 5
"""A thread that is no longer wanted ends after its present item. Nobody waits longer than this for it."""


class _End:
    def __init__(self, error: BaseException | None = None) -> None:
        self.error = error


def ahead(items: Generator[T, None, None], meanwhile: Callable[[], bool] = bool) -> Generator[T, None, None]:
    """The same items, and the same error at the same place. Making them must not use the database.

    While none is ready it calls `meanwhile`, which does a little other work and says whether there was any.
    """
    ready: Queue[Any] = Queue(MOST_READY)
    unwanted = threading.Event()

    def check() -> None:
        if unwanted.is_set():
            raise StoppedError

    def hand_over(item: object) -> None:
        while True:
            check()
            with suppress(Full):
                return ready.put(item, timeout=_POLL_SECONDS)

    def work() -> None:
        try:
            with closing(items), cancellable(check):
                for item in items:
                    hand_over(item)
            hand_over(_End())
        except BaseException as error:
            with suppress(StoppedError):
                hand_over(_End(error))

    sys.setswitchinterval(SWITCH_SECONDS)
    (thread := threading.Thread(target=work, daemon=True)).start()
    try:
        while True:
            while ready.empty() and meanwhile():
                pass
            try:
                item = ready.get(timeout=_POLL_SECONDS)
            except Empty:
                stop_if_cancelled()
                continue
            if not isinstance(item, _End):
                yield item
            elif item.error:
                raise item.error
            else:
                return
    finally:
        unwanted.set()
        thread.join(_SECONDS_TO_END)
