"""The SQLite broker, made safe in a process that forks.

The pool replaces a process from one thread while another reads the broker. A copy made in the middle of a
statement believes that it holds SQLite's lock, so it never gives up the real one after its own first write,
and no task can be sent or taken again. So a fork waits for the statement to end.
"""

import os
import threading
from typing import Any

from kombu.transport import sqlalchemy

_in_use = threading.Lock()


class Channel(sqlalchemy.Channel):
    """Guards what the process that forks does with the broker: declaring, taking and putting back."""

    def _new_queue(self, queue: str, **options: Any) -> None:
        with _in_use:
            super()._new_queue(queue, **options)

    def _size(self, queue: str) -> int:
        with _in_use:
            return super()._size(queue)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        with _in_use:
            return super()._get(queue)

    def _put(self, *arguments: Any, **options: Any) -> None:
        with _in_use:
            super()._put(*arguments, **options)


class Transport(sqlalchemy.Transport):
    Channel = Channel


def _start_afresh() -> None:
    _in_use.release()
    for engine, _ in Channel._engines.values():
        engine.dispose(close=False)


os.register_at_fork(before=_in_use.acquire, after_in_parent=_in_use.release, after_in_child=_start_afresh)
