"""Records shaped like JSON, whose columns are keys or JMESPath expressions."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, Self

import jmespath
import numpy as np
import pandas as pd
from jmespath.exceptions import JMESPathError, JMESPathTypeError, UnknownFunctionError
from jmespath.parser import ParsedResult

from ingest.readers.base import BATCH_SIZE, Batch, Positions, Records, batch_of, texts_at
from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.text import storable

MAX_DEPTH = 5
"""How far into a record `columns` looks."""

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Objects(Records):
    def __init__(self, items: Sequence[Any], *, are_parts: bool = False) -> None:
        self._items = items
        self._are_parts = are_parts

    def __len__(self) -> int:
        return len(self._items)

    def values(self, column: str) -> "pd.Series[str] | None":
        found = self._find(column)
        return None if found is None else texts_at(found[0], [_text(value) for value in found[1]])

    def parts(self, column: str) -> "tuple[Positions, Records] | None":
        positions, values = self._find(column) or ([], [])
        if not any(isinstance(value, dict) for value in values):
            return None
        return np.asarray(positions, dtype=np.int64), Objects(values, are_parts=True)

    def _find(self, column: str) -> tuple[list[int], list[Any]] | None:
        if self._are_parts:
            column = column.removeprefix(".") or "@"
        # A plain name is only ever a key, which spares most columns the slower search.
        expression = None if _IDENTIFIER.fullmatch(column) else _compiled(column)
        positions, values, known = [], [], False
        for position, item in enumerate(self._items):
            if isinstance(item, dict) and column in item:
                found = item[column]
            elif expression is None or (found := _search(expression, item)) is None:
                continue
            known = True
            for value in flatten(found):
                positions.append(position)
                values.append(value)
        return (positions, values) if known else None

    def columns(self) -> list[str]:
        paths: dict[str, None] = {}
        for item in self._items:
            if isinstance(item, dict):
                for key, value in item.items():
                    paths[key] = None
                    if isinstance(value, dict | list):
                        paths.update(dict.fromkeys(_paths_in(value, path_step(key), MAX_DEPTH)))
            elif isinstance(item, list):
                paths.update(dict.fromkeys(f"[{index}]" for index in range(len(item))))
            else:
                paths["@"] = None
        names = [storable(path) for path in paths]
        return ["" if name == "@" else f".{name}" for name in names] if self._are_parts else names

    def filled(self) -> Mapping[str, Sequence[int] | Positions]:
        if not all(isinstance(item, dict) for item in self._items):
            return super().filled()
        found: dict[str, list[int]] = {}
        for key, (positions, values) in _by_key(range(len(self)), self._items).items():
            _note_filled(found, key, path_step(key), positions, values, MAX_DEPTH)
        return {storable(column): positions for column, positions in found.items()}

    def contents(self) -> Sequence[bytes]:
        # Unlike json.dumps, repr keeps a number's spelling.
        return [repr(item).encode() for item in self._items]

    def take(self, positions: Positions) -> Self:
        return type(self)([self._items[position] for position in positions], are_parts=self._are_parts)

    def kind(self) -> Hashable:
        return type(self)

    def join(self, others: Sequence[Self]) -> Self:
        return type(self)([item for records in (self, *others) for item in records._items])


def select(document: Any, records: str | None) -> list[Any]:
    """The records of one document. A null in their list stays, since it counts towards the others' places."""
    found = document
    if records and isinstance(document, dict) and records in document:
        found = document[records]
    elif records and document:
        if (expression := _compiled(records)) is None:
            raise PortalError(f"read.records: '{records}' is not a JMESPath expression.")
        if (found := _search(expression, document)) is None:
            keys = list(document) if isinstance(document, dict) else []
            raise PortalError(f"read.records: '{records}' finds nothing here.{did_you_mean(records, keys)}")
    if isinstance(found, list):
        return found
    return [] if found is None or found == {} else [found]


def object_batches(file: str, items: Iterable[Any]) -> Iterator[Batch]:
    remaining = ((row, item) for row, item in enumerate(items, 1) if item is not None)
    while chunk := list(islice(remaining, BATCH_SIZE)):
        yield batch_of(Objects([item for _, item in chunk]), file, [row for row, _ in chunk])


def gather(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """An object in which a repeated key keeps all its values, as a repeated column does."""
    merged = dict(pairs)
    if len(merged) == len(pairs):
        return merged
    lists: dict[str, list[Any]] = {}
    for key, value in pairs:
        lists.setdefault(key, []).append(value)
    return {key: values[0] if len(values) == 1 else list(flatten(values)) for key, values in lists.items()}


def flatten(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from flatten(item)
    elif value is not None:
        yield value


def path_step(key: str) -> str:
    return key if _IDENTIFIER.fullmatch(key) else json.dumps(key, ensure_ascii=False)


def _paths_in(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield from _paths_in(item, f"{path}[]", depth)
    elif depth:
        for key, inner in value.items():
            yield (inner_path := f"{path}.{path_step(key)}")
            if isinstance(inner, dict | list):
                yield from _paths_in(inner, inner_path, depth - 1)


def _by_key(positions: Iterable[int], objects: Iterable[Any]) -> dict[str, tuple[list[int], list[Any]]]:
    columns: dict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for position, item in zip(positions, objects, strict=True):
        for key, value in item.items():
            places, values = columns[key]
            places.append(position)
            values.append(value)
    return columns


def _note_filled(
    found: dict[str, list[int]], column: str, path: str, positions: list[int], values: list[Any], depth: int
) -> None:
    """Add the plain values among these as `column`, and those further in under their own paths."""
    plain: list[int] = []
    objects: tuple[list[int], list[Any]] = [], []
    items: tuple[list[int], list[Any]] = [], []
    for position, value in zip(positions, values, strict=True):
        if isinstance(value, dict):
            objects[0].append(position)
            objects[1].append(value)
        elif isinstance(value, list):
            items[0].extend([position] * len(value))
            items[1].extend(value)
        elif value.strip() if isinstance(value, str) else value is not None:
            plain.append(position)
    if plain or not (objects[0] or items[0]):
        found[column] = list(dict.fromkeys([*found.get(column, ()), *plain]))
    if items[0]:
        _note_filled(found, column, f"{path}[]", *items, depth)
    for key, inner in _by_key(*objects).items() if depth else ():
        inner_path = f"{path}.{path_step(key)}"
        _note_filled(found, inner_path, inner_path, *inner, depth - 1)


@lru_cache(maxsize=512)
def _compiled(expression: str) -> ParsedResult | None:
    try:
        return jmespath.compile(expression)
    except JMESPathError:
        return None


def _search(expression: ParsedResult, item: Any) -> Any:
    try:
        return expression.search(item)
    except UnknownFunctionError:
        # A key such as `size(mb)` that this record lacks.
        return None
    except (JMESPathError, TypeError, ValueError) as error:
        if isinstance(error, JMESPathTypeError) and error.current_value is None:
            return None
        raise PortalError(f"'{expression.expression}' cannot be worked out: {str(error)[:300]}") from error


def _text(value: Any) -> str:
    return storable(value if isinstance(value, str) else _json_text(value))


def _json_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json_text(key)}: {_json_text(v)}" for key, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_json_text, value)) + "]"
    return (
        repr(value)
        if type(value) is int or isinstance(value, float)
        else json.dumps(value, ensure_ascii=False)
    )
