"""Long writes on PostgreSQL, done before the project's lock is taken so that nobody waits for them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from django.db import OperationalError, connection, transaction

from kgportal.models import Project

Step = Callable[[], object]

TRIES = 3
_BLOCKING = """SELECT EXISTS (
    SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
)"""


@contextmanager
def ahead_of_lock(steps: Callable[[], Iterable[Step]]) -> Iterator[bool]:
    """A transaction that has done some short steps, and has then taken the project's lock.

    If anyone needs a row that they have changed, it is rolled back and begun again. A savepoint would not
    do, since the other would go on waiting. After a few tries it gives False: nothing is done, or held.
    """
    for _ in range(TRIES):
        with transaction.atomic(), connection.cursor() as cursor:
            # Well below the second after which PostgreSQL would end a deadlock by failing either side.
            cursor.execute("SET LOCAL lock_timeout = '200ms'")
            if all(map(_do, chain(steps(), [_take_lock]))):
                cursor.execute("SET LOCAL lock_timeout TO DEFAULT")
                yield True
                return
            transaction.set_rollback(True)
        _take_lock()  # Which lets the other go first.
    yield False


def _take_lock() -> None:
    with Project.lock():  # It is held until the outermost transaction ends.
        pass


def _do(step: Step) -> bool:
    """False if this transaction is in someone's way."""
    while True:
        with connection.cursor() as cursor:
            cursor.execute(_BLOCKING)
            if cursor.fetchone()[0]:
                return False
        try:
            with transaction.atomic():
                step()
                connection.check_constraints()  # Else the commit checks foreign keys, under the lock.
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", "") != "55P03":  # lock_not_available
                raise
        else:
            return True
