"""Reading and writing many rows without making a model instance of each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection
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
