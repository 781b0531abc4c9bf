"""Reading and writing many rows without making a model instance of each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Model

T = TypeVar("T")

IN_SIZE = 5000
"""How many values one `IN (...)` gets; SQLite allows 32,766 parameters in a statement."""

_ROWS_PER_STATEMENT = 500


def batched(items: Iterable[T], size: int = IN_SIZE) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def insert(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows of database values: ids for foreign keys, text for JSON. No default is filled in."""
    quote = connection.ops.quote_name
    columns = {field.name: str(field.column) for field in model._meta.concrete_fields}
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(columns[name]) for name in fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return
        marks = f"({','.join('?' * len(fields))})"
        for batch in batched(rows, _ROWS_PER_STATEMENT):
            statement = f"INSERT INTO {target} VALUES {','.join([marks] * len(batch))}"
            connection.connection.execute(statement, list(chain.from_iterable(batch)))


def insert_with_defaults(
    model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]], **shared: Any
) -> None:
    """Like `insert`, with every other field set to its value in `shared`, else to its default."""
    example = model(**shared)
    others = [
        field for field in model._meta.concrete_fields if field.name not in fields and not field.primary_key
    ]
    rest = [field.get_db_prep_save(field.pre_save(example, True), connection) for field in others]
    insert(model, [*fields, *(field.name for field in others)], ((*row, *rest) for row in rows))


def reserve_ids(model: type[Model], count: int) -> Sequence[int]:
    """Ascending ids that no other row will get, so that rows can refer to each other before they exist."""
    table = model._meta.db_table
    if not count:
        return ()
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "WITH s AS MATERIALIZED (SELECT pg_get_serial_sequence(%s, 'id')::regclass AS name) "
                "SELECT array_agg(nextval(s.name)) FROM s, generate_series(1, %s)",
                [table, count],
            )
            return cursor.fetchone()[0]
        cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [table])
        (last,) = cursor.fetchone() or (0,)
        cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
        cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last + count])
        return range(last + 1, last + count + 1)
