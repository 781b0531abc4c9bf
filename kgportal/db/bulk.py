"""Reading and writing many rows without making a model instance of each."""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice, repeat
from types import NoneType
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, JSONField, Model
from django.db.models.expressions import RawSQL

T = TypeVar("T")

IN_SIZE = 5000
"""How many values one `IN (...)` gets; SQLite allows 32,766 parameters in a statement."""

_ROWS_PER_STATEMENT = 500
_MOST_CACHE = 300 << 20


def batched(items: Iterable[T], size: int = IN_SIZE) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def insert(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows of database values: ids for foreign keys, text for JSON. No default is filled in."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    target, rows = _target(model, fields), chain([first], rows)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            for batch in batched(rows, _ROWS_PER_STATEMENT):
                _insert_into_sqlite(target, len(fields), list(chain.from_iterable(batch)))


class JsonText(str):
    """A value that has been spelled as JSON already."""

    __slots__ = ()


def from_json_text(value: Any) -> Any:
    return json.loads(value) if type(value) is JsonText else value


def as_json(values: Sequence[Any]) -> list[str | None]:
    """Each but None as `json.dumps` spells it, in a tenth of the time."""
    from pydantic_core import to_json

    if (types := set(map(type, values))) <= {JsonText, NoneType}:
        return [each and str(each) for each in values]
    values = list(map(from_json_text, values)) if JsonText in types else values
    # No text holds a raw line end or NUL, so those stand only between values.
    marked = [*chain.from_iterable(zip(values, repeat(math.nan))), None]
    lines = to_json(marked, indent=0, ensure_ascii=True).decode().replace(",\nNaN,\n", "\0")
    *texts, _ = lines.replace(",\n", ", ").replace("\n", "")[1:].split("\0")
    return [None if text == "null" else text for text in texts]


def update(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row is an id, then a value for each field. `bulk_update` takes far longer to build its query."""
    quote = connection.ops.quote_name
    known = {field.name: field for field in model._meta.concrete_fields}
    settings = ", ".join(f"{quote(str(known[name].column))} = %s" for name in fields)
    values = [
        [
            *(
                known[name].get_db_prep_save(each, connection)
                for name, each in zip(fields, rest, strict=True)
            ),
            id,
        ]
        for id, *rest in rows
    ]
    if values:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(f"UPDATE {quote(model._meta.db_table)} SET {settings} WHERE id = %s", values)


def set_numbers(model: type[Model], column: str, numbers: Mapping[int, int], *, add: bool = False) -> None:
    """Set an integer column, or add to it down to 0, in one statement. By id, that is quickest."""
    table, column = map(connection.ops.quote_name, (model._meta.db_table, column))
    if not numbers:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            given, value = "json_each_text(%s::json)", "given.value::int"
        else:
            given, value = "json_each(%s)", "given.value"
        if add:
            value = f"CASE WHEN {value} + {column} > 0 THEN {value} + {column} ELSE 0 END"
        cursor.execute(
            f"UPDATE {table} SET {column} = {value} FROM {given} given "
            f"WHERE {table}.id = CAST(given.key AS bigint)",
            [json.dumps(numbers, sort_keys=True)],
        )


def _target(model: type[Model], fields: Sequence[str]) -> str:
    quote = connection.ops.quote_name
    columns = {field.name: str(field.column) for field in model._meta.concrete_fields}
    return f"{quote(model._meta.db_table)} ({', '.join(quote(columns[name]) for name in fields)})"


def _insert_into_sqlite(target: str, width: int, values: list[Any]) -> None:
    rows = ",".join([f"({','.join('?' * width)})"] * (len(values) // width))
    # OR FAIL spares SQLite a journal for each statement, a third of its time. The transaction rolls back.
    connection.connection.execute(f"INSERT OR FAIL INTO {target} VALUES {rows}", values)


@contextmanager
def asynchronous_commits() -> Iterator[None]:
    """Commit without waiting for the disk, for work that a crash only makes us do again.

    The next ordinary commit makes all of it durable.
    """
    if connection.in_atomic_block:
        yield
        return
    if connection.vendor == "postgresql":
        relax, restore = "SET synchronous_commit = off", "RESET synchronous_commit"
    else:
        relax, restore = "PRAGMA synchronous = NORMAL", "PRAGMA synchronous = FULL"
    with connection.cursor() as cursor:
        cursor.execute(relax)
    try:
        yield
    finally:
        if connection.connection is not None and connection.is_usable():
            with connection.cursor() as cursor:
                cursor.execute(restore)


def tune_planner(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    """PostgreSQL would compile any query that it takes for costly, which here takes longer than it saves.

    It would also plan a cursor for its first rows, where we read all.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off; SET cursor_tuple_fraction = 1")


def analyse(*models: type[Model]) -> None:
    """Say that tables have grown by much.

    PostgreSQL's planner would notice only a minute later. SQLite's cache, until the connection closes, must
    hold their indexes.
    """
    if connection.vendor == "postgresql":
        tables = ", ".join(connection.ops.quote_name(model._meta.db_table) for model in models)
        with connection.cursor() as cursor:
            cursor.execute("SET default_statistics_target = 10")
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {tables}")
            cursor.execute("RESET default_statistics_target")
    else:
        pages, size, cache = (
            connection.connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "page_size", "cache_size")
        )
        kilobytes = min(pages * size // 2, _MOST_CACHE) >> 10
        connection.connection.execute(f"PRAGMA cache_size = {min(cache, -kilobytes)}")


def insert_with_defaults(
    model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]], **shared: Any
) -> None:
    """Like `insert`, with every other field set to its value in `shared`, else to its default."""
    example = model(**shared)
    others = [
        field for field in model._meta.concrete_fields if field.name not in fields and not field.primary_key
    ]
    rest = [_prepared(field, field.pre_save(example, True)) for field in others]
    insert(model, [*fields, *(field.name for field in others)], ((*row, *rest) for row in rows))


def _prepared(field: "Field[Any, Any]", value: object) -> object:
    """JSON as text, or the driver would spell it anew for each row."""
    is_json = isinstance(field, JSONField) and value is not None
    return json.dumps(value) if is_json else field.get_db_prep_save(value, connection)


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


def each_of(values: Collection[str] | Collection[int]) -> Any:
    """Any number of values for `__in`, as one parameter, which Django need not look at one by one."""
    if not values:
        return ()  # PostgreSQL would need to know the type of an empty array.
    if connection.vendor == "postgresql":
        kind = "bigint" if isinstance(next(iter(values)), int) else "text"
        return RawSQL(f"SELECT unnest(%s::{kind}[])", [_array(values)])
    return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(values))])


def _array(values: Iterable[str | int | None]) -> str:
    """PostgreSQL's text for an array, which the driver takes ten times as long to spell."""
    texts = [str(each) for each in values if each is not None]
    if '"' in (whole := "".join(texts)) or "\\" in whole:
        texts = [each.replace("\\", "\\\\").replace('"', '\\"') for each in texts]
    return '{"' + '","'.join(texts) + '"}' if texts else "{}"
