"""On PostgreSQL, one batch is stored over two connections while the run maps the next."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from django.db import connection

from kgportal.db.bulk import asynchronous_commits

CONNECTIONS = 2

Transaction = Callable[[], None]


class Background:
    def __init__(self) -> None:
        self._pending: list[Future[None]] = []

    def start(self, transactions: Sequence[Transaction]) -> None:
        """SQLite has one writer, and a small batch is not worth a connection, so those are stored at once."""
        self.finish()
        if connection.vendor != "postgresql" or connection.in_atomic_block or len(transactions) < CONNECTIONS:
            for transaction in transactions:
                transaction()
            return
        pool = ThreadPoolExecutor(CONNECTIONS)
        self._pending = [pool.submit(_commit, transactions[n::CONNECTIONS]) for n in range(CONNECTIONS)]
        pool.shutdown(wait=False)

    def finish(self) -> None:
        """Wait until all is stored, and raise what went wrong."""
        pending, self._pending = self._pending, []
        for error in [future.exception() for future in pending]:
            if error:
                raise error


def _commit(transactions: Sequence[Transaction]) -> None:
    try:
        with asynchronous_commits():
            for transaction in transactions:
                transaction()
    finally:
        connection.close()
