"""Records that are XML elements, whose columns are XPath 1.0 expressions."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from lxml import etree

from ingest.readers.base import Positions, Records, texts_at
from kgportal.errors import PortalError
from kgportal.tabular.workbooks import cell_text

MAX_DEPTH = 6
"""How far into a record `columns` looks."""

_OUTWARD = re.compile(
    r"\.\.|\b(ancestor|parent|preceding|following)[a-z-]*\s*::|\b(id|lang)\s*\(|(^|[^\w.*\])/])/"
)


def reaches_outside(column: str) -> bool:
    """Whether the expression may look beyond its record. It errs towards yes."""
    return bool(_OUTWARD.search(column))


def evaluate(expression: str, namespaces: Mapping[str, str], nodes: Sequence[Any]) -> list[list[Any]]:
    """What the expression gives from each node."""
    try:
        path = etree.XPath(expression, namespaces=dict(namespaces), regexp=False, smart_strings=False)
        found = [path(node) for node in nodes]
    except (etree.XPathError, TypeError, ValueError) as error:
        if "prefix" in str(error):
            raise PortalError(
                f"'{expression}' uses a prefix that read.namespaces does not declare."
            ) from error
        raise PortalError(f"'{expression}' is not an XPath 1.0 expression ({error}).") from error
    return [each if isinstance(each, list) else [] if _is_nothing(each) else [each] for each in found]


def lineage(element: Any) -> tuple[str, ...]:
    """The tags from the root down to the element."""
    return tuple(each.tag for each in (element, *element.iterancestors()))[::-1]


def name_in_path(name: str, namespaces: Mapping[str, str]) -> str:
    """A step that finds a tag or attribute, which lxml writes as `{uri}name`."""
    uri, _, local = name.removeprefix("{").rpartition("}")
    prefixes = {"http://www.w3.org/XML/1998/namespace": "xml"} | {u: p for p, u in namespaces.items()}
    if not uri:
        return local
    return f"{prefixes[uri]}:{local}" if uri in prefixes else f"*[local-name()='{local}']"


class Elements(Records):
    def __init__(
        self,
        elements: Sequence[Any],
        namespaces: Mapping[str, str],
        surroundings: bytes = b"",
        *,
        are_parts: bool = False,
        detached: bool = False,
    ) -> None:
        """`surroundings` identifies the whole document, if columns look beyond their records.

        `detached` elements were cut out of their document, so no column can look beyond them.
        """
        self._elements = elements
        self._namespaces = namespaces
        self._surroundings = surroundings
        self._are_parts = are_parts
        self._detached = detached

    def __len__(self) -> int:
        return len(self._elements)

    def values(self, column: str) -> "pd.Series[str] | None":
        positions, nodes = self._find(column)
        return texts_at(positions, [_text(node) for node in nodes]) if nodes else None

    def parts(self, column: str) -> "tuple[Positions, Records] | None":
        positions, nodes = self._find(column)
        if not any(map(etree.iselement, nodes)):
            return None
        elements = [node if etree.iselement(node) else _holding(_text(node)) for node in nodes]
        parts = self._like(elements, are_parts=True)
        return np.asarray(positions, dtype=np.int64), parts

    def _find(self, column: str) -> tuple[list[int], list[Any]]:
        if self._are_parts and column[:1] in ("", "/"):
            column = f".{column}"
        if self._detached and reaches_outside(column):
            raise PortalError(
                f"'{column}' may look beyond its record, but the file was read record by record."
            )
        found = evaluate(column, self._namespaces, self._elements)
        return [at for at, nodes in enumerate(found) for _ in nodes], [n for nodes in found for n in nodes]

    def columns(self) -> list[str]:
        start = "/" if self._are_parts else ""
        paths = (path for element in self._elements for path in self._paths_in(element, start, MAX_DEPTH))
        return list(dict.fromkeys(paths))

    def _paths_in(self, element: Any, path: str, depth: int) -> Iterator[str]:
        if not len(element) or (element.text or "").strip():
            yield path[:-1] if path else "."
        for name in element.attrib:
            yield f"{path}@{name_in_path(name, self._namespaces)}"
        for child in element.iterchildren(etree.Element) if depth else ():
            yield from self._paths_in(child, f"{path}{name_in_path(child.tag, self._namespaces)}/", depth - 1)

    def filled(self) -> dict[str, list[int]]:
        found: dict[str, dict[int, None]] = defaultdict(dict)
        step = cache(lambda name: name_in_path(name, self._namespaces))

        def note(position: int, element: Any, path: str, depth: int) -> None:
            if (element.text or "").strip():
                found[path[:-1] or "."][position] = None
            elif not len(element):
                found.setdefault(path[:-1] or ".", {})
            for name in element.keys():  # noqa: SIM118
                found[f"{path}@{step(name)}"][position] = None
            for child in element.iterchildren(etree.Element) if depth and len(element) else ():
                note(position, child, f"{path}{step(child.tag)}/", depth - 1)

        for position, element in enumerate(self._elements):
            note(position, element, "", MAX_DEPTH)
        return {column: list(positions) for column, positions in found.items()}

    def contents(self) -> Sequence[bytes]:
        own = [etree.tostring(element, encoding="utf-8", with_tail=False) for element in self._elements]
        if not self._surroundings:
            return own
        # Equal elements under different parents have different values.
        places = (element.getroottree().getpath(element).encode() for element in self._elements)
        return [text + self._surroundings + place for text, place in zip(own, places, strict=True)]

    def take(self, positions: Positions) -> "Elements":
        return self._like([self._elements[position] for position in positions], are_parts=self._are_parts)

    def kind(self) -> Hashable:
        return Elements, self._detached, self._surroundings, tuple(self._namespaces.items())

    def join(self, others: Sequence[Self]) -> "Elements":
        elements = [element for records in (self, *others) for element in records._elements]
        return self._like(elements, are_parts=False)

    def _like(self, elements: Sequence[Any], *, are_parts: bool) -> "Elements":
        return Elements(
            elements, self._namespaces, self._surroundings, are_parts=are_parts, detached=self._detached
        )


def _is_nothing(result: object) -> bool:
    return result == "" or (isinstance(result, float) and math.isnan(result))


def _text(node: Any) -> str:
    if etree.iselement(node):
        return "".join(node.itertext()) if len(node) else node.text or ""
    # A namespace node is a pair of prefix and URI.
    return cell_text(node[1] if isinstance(node, tuple) else node)


def _holding(text: str) -> Any:
    element = etree.Element("value")
    element.text = text
    return element
