"""Running SQL in this process's DuckDB, which works in bounded memory and spills the rest to disk."""

import json
import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, islice
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from django.conf import settings

from kgportal.threads import in_thread

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

T = TypeVar("T")

MEMORY = 350 << 20
"""Bytes that a process's queries share. It grows only for a query that cannot do with less."""
MOST_THREADS = 4
"""Each needs memory of its own."""
FEW = 500
"""So many values are written into a query, where they let it skip most of a sorted file."""
MANY = 100_000
SPILL = "spill"

_engines: dict[int, "duckdb.DuckDBPyConnection"] = {}
"""By process. A forked child must neither use nor close its parent's, whose threads it does not have."""
_starting = threading.Lock()
os.register_at_fork(
    before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_starting.release
)


def _engine() -> "duckdb.DuckDBPyConnection":
    import duckdb

    with _starting:
        if (pid := os.getpid()) not in _engines:
            (folder := settings.KGPORTAL_HOME / SPILL).mkdir(exist_ok=True)
            _engines[pid] = engine = duckdb.connect(
                config={
                    "memory_limit": f"{MEMORY}B",
                    "threads": threads(),
                    "temp_directory": str(folder / uuid4().hex),
                    "autoinstall_known_extensions": False,
                    "enable_external_file_cache": False,
                }
            )
            engine.execute("SET GLOBAL parquet_metadata_cache = true")
        return _engines[pid]


def warm_up() -> None:
    """Start the engine in a thread, for a caller that has modules to import before its first query."""
    import duckdb  # noqa: F401

    if os.getpid() not in _engines and not _starting.locked():
        in_thread(_engine)


def threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def clear_spills(seconds: float) -> None:
    """Delete what killed processes spilled: the files of folders in which nothing was written for so long.

    The folder stays. Its process may only be idle, and DuckDB makes it just once.
    """
    for folder in (settings.KGPORTAL_HOME / SPILL).glob("*"):
        spilled, cutoff = list(folder.glob("*")), time.time() - seconds
        try:
            if all(each.stat().st_mtime < cutoff for each in (folder, *spilled)):
                for each in spilled:
                    each.unlink()
        except FileNotFoundError:  # Its process is at work, or has just ended.
            continue


def literal(value: str | int) -> str:
    if isinstance(value, str):
        text = value.encode(errors="replace").decode().replace("'", "''")
        return "'{}'".format(text.replace("\0", "' || chr(0) || '"))
    return str(int(value))


def _reason(error: str) -> str:
    """DuckDB passes on the error of a thread that writes as JSON."""
    try:
        return json.loads(error[error.index('{"exception_type"') :])["exception_message"]
    except ValueError:
        return error


class Session:
    """A connection for one thread. Its temporary tables last as long as it does.

    A *relation* is SQL that can follow FROM: a table's name, or a query in brackets.
    """

    def __init__(self) -> None:
        self._names = (f"t{number}" for number in count())

    @cached_property
    def _cursor(self) -> "duckdb.DuckDBPyConnection":
        return _engine().cursor()

    def run(self, sql: str, *parameters: object) -> None:
        self._trying(lambda: self._cursor.execute(sql, parameters))

    def all(self, sql: str) -> list[Any]:
        return self._trying(lambda: self._cursor.execute(sql).fetchall())

    def stream(self, sql: str) -> Iterator[Any]:
        """Like `all`, for more rows than memory should hold."""
        table = self.keep(sql)
        for first in range(0, self.value(f"SELECT count(*) FROM {table}"), 20_000):
            yield from self.all(f"FROM {table} LIMIT 20000 OFFSET {first}")
        self.drop(table)

    def arrays(self, sql: str) -> list[Any]:
        """A NumPy array for each column."""
        return list(self._trying(lambda: self._cursor.execute(sql).fetchnumpy()).values())

    def column(self, sql: str) -> list[Any]:
        return [value for (value,) in self.all(sql)]

    def value(self, sql: str) -> Any:
        return self.all(sql)[0][0]

    def arrow(self, sql: str) -> "pa.Table":
        return self._trying(lambda: self._cursor.sql(sql).to_arrow_table())

    def keep(self, sql: str, *parameters: object) -> str:
        """Store a query's result, in its order, as a temporary table."""
        self.run(f"CREATE TEMP TABLE {(name := next(self._names))} AS {sql}", *parameters)
        return name

    def drop(self, *names: str) -> None:
        if names:
            self.run(";".join(f"DROP TABLE {name}" for name in names))

    def view(self, table: "pa.Table") -> str:
        self._cursor.register(name := next(self._names), table)
        return name

    def forget(self, view: str) -> None:
        self._cursor.unregister(view)

    def table(self, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> str:
        """A relation of Python's rows, with these columns and SQL types.

        They travel as JSON, which is far quicker than binding each value, and needs neither NumPy nor Arrow.
        """
        rows = list(rows)
        texts = [
            json.dumps(values, ensure_ascii=False).encode(errors="replace").decode()
            for values in (zip(*rows, strict=True) if rows else [()] * len(columns))
        ]
        few = len(rows) <= FEW
        cells = (
            f"unnest(({literal(text) if few else '?'}::JSON)::{type}[]) AS {name}"
            for text, (name, type) in zip(texts, columns.items(), strict=True)
        )
        sql = f"SELECT {', '.join(cells)}"
        return f"({sql})" if few else self.keep(sql, *texts)

    def long_table(self, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> str:
        """Like `table`, for more rows than memory should hold."""
        rows = iter(rows)
        tables = [self.table(columns, some := list(islice(rows, MANY)))]
        while len(some) == MANY:
            tables.append(self.table(columns, some := list(islice(rows, MANY))))
        return f"({' UNION ALL '.join(f'FROM {each}' for each in tables)})"

    def among(self, column: str, values: Collection[str] | Collection[int]) -> str:
        """The condition that a column has one of these values."""
        if not values:
            return "false"
        if len(values) <= FEW:
            return f"{column} IN ({', '.join(map(literal, values))})"
        type = "TEXT" if isinstance(next(iter(values)), str) else "BIGINT"
        bounds = " AND ".join(literal(end(values)) for end in (min, max))
        return f"({column} BETWEEN {bounds} AND {column} IN (FROM {self.table({'v': type}, zip(values))}))"

    def _trying(self, query: Callable[[], T]) -> T:
        import duckdb

        for doubling in range(7):
            try:
                if doubling:
                    self._cursor.execute(f"SET GLOBAL memory_limit = '{MEMORY << doubling}B'")
                return query()
            except duckdb.OutOfMemoryException as error:
                if "offload" in str(error):
                    raise OSError(f"No space left for temporary files. {error}") from None
            except duckdb.IOException as error:
                raise OSError(_reason(str(error))) from None
            finally:
                if doubling:
                    with suppress(duckdb.OutOfMemoryException):  # Another thread still needs more.
                        self._cursor.execute(f"SET GLOBAL memory_limit = '{MEMORY}B'")
        raise MemoryError
