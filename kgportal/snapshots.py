from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def snapshot() -> Iterator[None]:
    """Read one consistent state of the database without keeping anybody from writing."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # Not `atomic`, whose BEGIN IMMEDIATE would take SQLite's one write lock.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def kept_for_readers() -> int:
    """Bytes of SQLite's write-ahead log that cannot be checkpointed until open snapshots end."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return 0
    with connection.cursor() as cursor:
        _, written, moved = cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        return (written - moved) * cursor.execute("PRAGMA page_size").fetchone()[0]
