"""Rows shaped like JSON, whose columns are keys or JMESPath expressions."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from ingest.readers.base import BATCH_SIZE, Batch, Positions, Records, batch_of, texts_at
from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.json_paths import JsonPath, LinkedText, flatten, spelling_of, value_of
from kgportal.formats.json_text import json_text
from kgportal.formats.text import storable

MAX_DEPTH = 5
"""How far into a row `columns` looks."""

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Numeral(str):
    """A number of a format whose values are all read as text. No decimal mark applies to it."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


# JMESPath's functions tell a value's type by the name of its class.
Numeral.__name__ = "str"


class Objects(Records):
    has_paths = True

    def __init__(self, items: Sequence[Any], *, are_parts: bool = False) -> None:
        self._items = items
        self._are_parts = are_parts
        self._found: dict[str, tuple[list[int], list[Any]] | None] = {}

    def plain(self) -> Any:
        """Its content, for `from_plain`."""
        return list(self._items)

    @classmethod
    def from_plain(cls, plain: Any) -> Self:
        return cls(plain)

    def __len__(self) -> int:
        return len(self._items)

    def values(self, column: str) -> "pd.Series[str] | None":
        found = self._find(column)
        return None if found is None else texts_at(found[0], [_text(value) for value in found[1]])

    def numbers(self, column: str) -> "pd.Series[str] | None":
        positions, values = self._find(column) or ([], [])
        kinds = {kind for kind in set(map(type, values)) if issubclass(kind, Numeral | int | float)} - {bool}
        if not kinds:
            return None
        numbers: list[Any] = [repr(value) if type(value) in kinds else None for value in values]
        return texts_at(positions, numbers)

    def parts(self, column: str) -> "tuple[Positions, Records] | None":
        positions, values = self._find(column) or ([], [])
        if not any(isinstance(value, dict | LinkedText) for value in values):
            return None
        return np.asarray(positions, dtype=np.int64), Objects(values, are_parts=True)

    def _find(self, column: str) -> tuple[list[int], list[Any]] | None:
        """The positions and the values, or None if no row has the column."""
        if column not in self._found:
            found = self._search((column.removeprefix(".") or "@") if self._are_parts else column)
            positions, values = [], []
            for position in sorted(found):
                for value in flatten(found[position]):
                    positions.append(position)
                    values.append(value)
            self._found[column] = (positions, values) if found else None
        return self._found[column]

    def _search(self, column: str) -> dict[int, Any]:
        """By position: the key's value, else that of a key spelled alike, else what the path finds."""
        objects = self._objects
        found = {position: item[column] for position, item in enumerate(objects) if column in item}
        if len(found) < len(objects) and (
            alike := self._spellings.get(spelling_of(column), set()) - {column}
        ):
            for position, item in enumerate(objects):
                if position not in found and not alike.isdisjoint(item):
                    found[position] = value_of(item, column)
        if path := _compiled(column):
            # A plain name can be more than a key only in a list, which spares most columns the slower search.
            is_name = _IDENTIFIER.fullmatch(column)
            rest = [
                position
                for position, item in enumerate(self._items)
                if position not in found and (not is_name or isinstance(item, list))
            ]
            results = zip(rest, path.search_each([self._items[position] for position in rest]), strict=True)
            found |= {position: value for position, value in results if value is not None}
        return found

    @cached_property
    def _objects(self) -> list[dict[str, Any]]:
        return [item if isinstance(item, dict) else _properties(item) for item in self._items]

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        spellings = defaultdict(set)
        for key in set().union(*self._objects):
            spellings[spelling_of(key)].add(key)
        return spellings

    def columns(self) -> list[str]:
        paths: dict[str, None] = {}
        for item, keyed in zip(self._items, self._objects, strict=True):
            if isinstance(item, dict | LinkedText):
                for key, value in keyed.items():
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
    """The rows of one document. A null in their list stays, since it counts towards the others' places."""
    found = document
    if records and isinstance(document, dict) and records in document:
        found = document[records]
    elif records and document:
        if (path := _compiled(records)) is None:
            raise PortalError(f"read.records: '{records}' is not a JMESPath expression.")
        if (found := path.search(document)) is None:
            keys = list(document) if isinstance(document, dict) else []
            raise PortalError(f"read.records: '{records}' finds nothing here.{did_you_mean(records, keys)}")
    if isinstance(found, list):
        return found
    return [] if found is None or found == {} else [found]


def object_batches(file: str, items: Iterable[Any]) -> Iterator[Batch]:
    remaining = ((row, item) for row, item in enumerate(items, 1) if item is not None)
    while chunk := list(islice(remaining, BATCH_SIZE)):
        yield batch_of(Objects([item for _, item in chunk]), file, [row for row, _ in chunk])


def _properties(item: Any) -> dict[str, Any]:
    return item.properties() if isinstance(item, LinkedText) else {}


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
def _compiled(expression: str) -> JsonPath | None:
    try:
        return JsonPath(expression)
    except ValueError:
        return None


def _text(value: Any) -> str:
    return storable(value if isinstance(value, str) else json_text(value))
