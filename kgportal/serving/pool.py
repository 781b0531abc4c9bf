"""Celery's process pool, made to survive the killing of an idle process.

Over the SQLite broker, Celery uses a pool whose processes share a pipe, and an idle one holds the pipe's
semaphore while it waits. Killed, it would keep the semaphore, and no task would ever start again.
"""

import fcntl
from tempfile import TemporaryFile

from celery.concurrency import prefork


class ProcessLock:
    """A lock among forked processes that the kernel takes back from one that dies."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (it lasts as long as the pool)

    def acquire(self) -> None:
        fcntl.lockf(self._file, fcntl.LOCK_EX)

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        fcntl.lockf(self._file, fcntl.LOCK_UN)


class SharedPipePool(prefork.BlockingPool):
    def _setup_queues(self) -> None:
        super()._setup_queues()
        self._inqueue._rlock = ProcessLock()


class TaskPool(prefork.TaskPool):
    BlockingPool = SharedPipePool
