"""YAML, and Markdown with YAML front matter."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import yaml

from ingest.readers.base import Reader, Reading, Remark
from ingest.readers.objects import Numeral, object_batches, select
from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError
from kgportal.formats.json_paths import flatten
from kgportal.formats.json_text import gather
from kgportal.formats.text import decode, storable

MAX_ALIAS_GROWTH = 100
"""How many times its own length a file's aliases may add to it."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NUMBER_TAGS = ("tag:yaml.org,2002:float", "tag:yaml.org,2002:int")
_FRONT_MATTER = re.compile(r"(\s*---[ \t]*\n.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)


class YamlReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        documents = parse_yaml(decode(stream.read(), self.spec.encoding))
        yield from object_batches(name, (r for each in documents for r in select(each, self.spec.records)))


class FrontMatterReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        text = re.sub(r"\r\n?", "\n", decode(stream.read(), self.spec.encoding))
        if found := _FRONT_MATTER.match(text):
            matter, body = next(iter(parse_yaml(found[1])), None) or {}, text[found.end() :]
            if not isinstance(matter, dict):
                raise PortalError("The front matter is not a list of 'key: value' lines.")
        elif re.match(r"\s*---[ \t]*\n", text):
            raise PortalError("The front matter has no closing line of ---.")
        else:
            matter, body = {}, text
            yield Remark(name, None, "The file has no YAML front matter, so its only column is body.")
        yield from object_batches(name, [matter | {"_body" if "body" in matter else "body": body}])


def parse_yaml(text: str) -> list[Any]:
    """The documents, with scalars as text. Those that YAML takes for decimal numbers are `Numeral`s."""
    try:
        return _Builder(storable(text)).documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise PlaceError(f"line {line}", f"This is not valid YAML: {error.problem}{start}.") from error
    except yaml.YAMLError as error:
        raise PortalError(f"This is not valid YAML: {' '.join(str(error).split())}.") from error


class _Builder:
    """Builds values from the parser's events, since PyYAML limits neither nesting nor what aliases add."""

    def __init__(self, text: str) -> None:
        self._events = yaml.parse(text, _LOADER)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._limit = MAX_ALIAS_GROWTH * len(text) + 100_000

    def documents(self) -> list[Any]:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        return [self._value(next(self._events)) for _ in starts]

    def _value(self, event: Any) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before = self._size
        self._size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = _scalar(event)
        else:
            items = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                items.append(self._value(inner))
            value = items if isinstance(event, yaml.SequenceStartEvent) else _mapping(items, event)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _error_at(event, f"The alias *{event.anchor} names no finished anchor. Put text in quotes.")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > self._limit:
            raise _error_at(event, f"Aliases make the file over {MAX_ALIAS_GROWTH} times as long.")
        return value


def _scalar(event: Any) -> str | None:
    if event.style or event.tag:
        is_number = event.tag in _NUMBER_TAGS and _NUMBER.fullmatch(event.value)
    elif event.value in _NULLS:
        return None
    else:
        is_number = _NUMBER.fullmatch(event.value)
    return Numeral(event.value) if is_number else event.value


def _mapping(items: list[Any], event: Any) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    pairs = []
    for key, value in zip(items[::2], items[1::2], strict=True):
        if isinstance(key, dict | list):
            raise _error_at(
                event, "A key is not plain text. Put quotes around text that starts with a brace."
            )
        if key == "<<" and all(isinstance(base, dict) for base in flatten(value)):
            for base in flatten(value):
                merged = base | merged
        else:
            pairs.append(("null" if key is None else str(key), value))
    return merged | gather(pairs)


def _error_at(event: Any, cause: str) -> PlaceError:
    return PlaceError(f"line {event.start_mark.line + 1}", cause)
