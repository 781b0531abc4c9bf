"""Full-text queries: FTS5 on SQLite, tsvector on PostgreSQL. The module `tokens` makes their tokens."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import connection


class Query(NamedTuple):
    required: Sequence[Sequence[str]]
    """A hit has at least one token of each group. A token that ends in * is a prefix."""
    excluded: Sequence[str] = ()


def find(query: Query, limit: int | None = None, offset: int = 0) -> list[int]:
    """The ids of the matching search entries, ascending."""
    source, text = _source(query)
    rows = _ask(f"SELECT {source} ORDER BY 1 LIMIT %s OFFSET %s", [text, limit or 2**62, offset])
    return [id for (id,) in rows]


def count(query: Query) -> int:
    source, text = _source(query)
    return _ask(f"SELECT count(*) FROM (SELECT {source}) AS found", [text])[0][0]


def _source(query: Query) -> tuple[str, str]:
    if connection.vendor == "postgresql":
        return "id FROM ingest_listing WHERE tokens @@ %s::tsquery", _text(query, "'", ":*", "|", "&", "& !")
    return "rowid FROM ingest_fulltext WHERE ingest_fulltext MATCH %s", _text(
        query, '"', "*", "OR", "AND", "NOT"
    )


def _text(query: Query, quote: str, prefix: str, either: str, both: str, without: str) -> str:
    def one(token: str) -> str:
        return f"{quote}{token.removesuffix('*')}{quote}{prefix if token.endswith('*') else ''}"

    required = f" {both} ".join(f"({f' {either} '.join(map(one, group))})" for group in query.required)
    return f" {without} ".join([f"({required})", *map(one, query.excluded)])


def _ask(sql: str, parameters: list[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()
