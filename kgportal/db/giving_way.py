"""Long writes on PostgreSQL, done before the project's lock is taken so that nobody waits for them."""

from collections.abc import Callable, Iterable

from django.db import OperationalError, connection, transaction

from kgportal.models import Project

Step = Callable[[], object]

TRIES = 3
_BLOCKING = """SELECT EXISTS (
    SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
)"""


class _InTheWayError(Exception):
    pass


def ahead_of_lock(steps: Callable[[], Iterable[Step]]) -> bool:
    """Inside a transaction: do some short steps, and then take the project's lock.

    If anyone needs a row that they have changed, all are rolled back and begun again. After a few tries it
    gives False, with nothing done.
    """
    for _ in range(TRIES):
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                # Well below the second after which PostgreSQL would end a deadlock by failing either side.
                cursor.execute("SET LOCAL lock_timeout = '200ms'")
                for step in steps():
                    _do(step)
                _do(_take_lock)
                cursor.execute("SET LOCAL lock_timeout TO DEFAULT")
        except _InTheWayError:
            continue
        return True
    return False


def _take_lock() -> None:
    with Project.lock():  # It is held until the outermost transaction ends.
        pass


def _do(step: Step) -> None:
    while True:
        with connection.cursor() as cursor:
            cursor.execute(_BLOCKING)
            if cursor.fetchone()[0]:
                raise _InTheWayError
        try:
            with transaction.atomic():
                step()
                connection.check_constraints()  # Else the commit checks foreign keys, under the lock.
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", "") != "55P03":  # lock_not_available
                raise
        else:
            return
