"""Rows that are XML elements, whose columns are XPath 1.0 expressions."""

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
from kgportal.formats.xml_text import text_of
from kgportal.formats.xpath_costs import reaches_outside
from kgportal.formats.xpaths import evaluate

MAX_DEPTH = 6
"""How far into a row `columns` looks."""

_STRING_OF = re.compile(r"\s*(string|normalize-space)\(((?:[^()]|\(\))*)\)\s*")
_XML_SPACE = re.compile(r"[ \t\r\n]+")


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
    has_paths = True

    def __init__(
        self,
        elements: Sequence[Any],
        namespaces: Mapping[str, str],
        surroundings: bytes = b"",
        *,
        are_parts: bool = False,
        detached: bool = False,
    ) -> None:
        """`surroundings` identifies the whole document, if columns look beyond their rows.

        `detached` elements were cut out of their document, so no column can look beyond them.
        """
        self._elements = elements
        self._namespaces = namespaces
        self._surroundings = surroundings
        self._are_parts = are_parts
        self._detached = detached
        self._found: dict[str, tuple[list[int], list[Any]]] = {}

    def __len__(self) -> int:
        return len(self._elements)

    def values(self, column: str) -> "pd.Series[str] | None":
        positions, nodes = self._find(column)
        return texts_at(positions, [_text(node) for node in nodes]) if nodes else None

    def numbers(self, column: str) -> "pd.Series[str] | None":
        """Those that an expression computes. The file itself holds only text."""
        _, nodes = self._find(column)
        return (
            self.values(column)
            if nodes and isinstance(nodes[0], float) and all(map(math.isfinite, nodes))
            else None
        )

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
            raise PortalError(f"'{column}' may look beyond its row, but the file was read as a stream.")
        if column not in self._found:
            found = self._evaluate(column)
            positions = [position for position, nodes in enumerate(found) for _ in nodes]
            self._found[column] = positions, [node for nodes in found for node in nodes]
        return self._found[column]

    def _evaluate(self, column: str) -> list[list[Any]]:
        if not (call := _STRING_OF.fullmatch(column)):
            return evaluate(column, self._namespaces, self._elements)
        # XPath's own text of an element runs its paragraphs together.
        found = evaluate(call[2].strip() or ".", self._namespaces, self._elements, most=1)
        texts = [_text(nodes[0]) if nodes else "" for nodes in found]
        if call[1] == "normalize-space":
            texts = [_XML_SPACE.sub(" ", text).strip(" ") for text in texts]
        return [[text] if text else [] for text in texts]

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


def _text(node: Any) -> str:
    if etree.iselement(node):
        return text_of(node)
    if isinstance(node, bool):
        return str(node).lower()
    if isinstance(node, float):
        # Fifteen digits hide the noise in sums such as 0.1 + 0.2.
        return str(int(node)) if node.is_integer() and abs(node) < 1e18 else f"{node:.15g}"
    # A namespace node is a pair of prefix and URI.
    return node[1] if isinstance(node, tuple) else node


def _holding(text: str) -> Any:
    element = etree.Element("value")
    element.text = text
    return element
