"""JSON and XML. OntoWeaver runs each query on the whole document; a source names its rows once."""

import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from ingest.readers.json import parse_json
from ingest.readers.xml import parse_xml
from kgportal.errors import PortalError
from kgportal.formats.json_paths import JsonPath
from kgportal.formats.text import decode
from kgportal.formats.xpaths import evaluate

_PROJECTION = re.compile(r"\[\*?\]|\[\?[^\]]*\]|\[-?\d*:[-\d:]*\]|(?:^|(?<=\.))\*")
_STEP = re.compile(r"/*(?:[^/\[]|\[[^\]]*\])+")
_NAMESPACE = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class RowPaths:
    read: dict[str, Any]
    columns: dict[str, str]
    lists: frozenset[str] = frozenset()


Results = dict[str, list[str]]
"""What each query gives, where the queries share no rows."""


def json_shape(data: bytes, queries: list[str]) -> RowPaths | Results:
    document = parse_json(decode(data))
    try:
        results = {query: _search(query, document) for query in queries}
    except (ValueError, PortalError) as error:
        raise PortalError(f"A column is not a JMESPath query that fits it: {str(error)[:300]}") from None
    shared = "".join(_shared_start(queries))
    ends = [found.end() for found in _PROJECTION.finditer(shared)]
    if ends and all(query[ends[-1] :][:1] in ("", ".", "[") and "|" not in query for query in queries):
        records = shared[: ends[-1]] + "[]" * (len(ends) - 1)
        columns = {each: each[ends[-1] :].removeprefix(".") or "@" for each in queries}
        items = _search(records, document) or []
        lists = (
            each for each in columns.values() if any(isinstance(_search(each, item), list) for item in items)
        )
        return RowPaths({"records": records}, columns, frozenset(lists))
    if odd := [query for query, found in results.items() if not isinstance(found, list)]:
        raise PortalError(f"The query '{odd[0]}' gives no list.")
    return {query: list(map(_text, found)) for query, found in results.items()}


def xml_shape(data: bytes, queries: list[str]) -> RowPaths | Results:
    root = parse_xml(io.BytesIO(data), None)
    uris = dict.fromkeys(uri for query in queries for uri in _NAMESPACE.findall(query))
    prefixes = {uri: f"ns{number}" for number, uri in enumerate(uris, 1)}
    namespaces = {prefix: uri for uri, prefix in prefixes.items()}
    paths = {query: _NAMESPACE.sub(lambda found: f"{prefixes[found[1]]}:", query) for query in queries}
    steps = {query: _STEP.findall(path if path[:1] == "/" else f"/*/{path}") for query, path in paths.items()}
    shared = _shared_start(steps.values())
    if shared and not any("|" in path or path[:1] == "(" for path in paths.values()):
        records = "".join(shared)
        columns = {
            query: re.sub(r"^\./(?!/)", "", "." + "".join(each[len(shared) :]))
            for query, each in steps.items()
        }
        [elements] = evaluate(records, namespaces, [root])
        if all(
            len(found) <= 1 for each in columns.values() for found in evaluate(each, namespaces, elements)
        ):
            return RowPaths(
                {"records": records} | ({"namespaces": namespaces} if namespaces else {}), columns
            )
    return {
        query: [_text(getattr(node, "text", node)) for node in evaluate(path, namespaces, [root])[0]]
        for query, path in paths.items()
    }


def _search(query: str, document: Any) -> Any:
    return JsonPath(query, standard=True).search(document)


def _shared_start(sequences: Iterable[Sequence[str]]) -> list[str]:
    return [same[0] for same in takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))]


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
