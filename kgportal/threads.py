from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from django.db import connections

T = TypeVar("T")


def in_thread(work: Callable[[], T]) -> Future[T]:
    """Begin some work. Should it use the database, it sees only what is committed."""

    def closing() -> T:
        try:
            return work()
        finally:
            connections.close_all()

    future = (pool := ThreadPoolExecutor(1)).submit(closing)
    pool.shutdown(wait=False)
    return future
