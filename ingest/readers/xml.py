"""XML."""

import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from hashlib import blake2b
from itertools import chain, islice
from typing import Any, BinaryIO

from lxml import etree

from ingest.readers.base import BATCH_SIZE, Reader, Reading, Remark, batch_of
from ingest.readers.elements import Elements, lineage
from kgportal.errors import PortalError
from kgportal.formats.xml import XmlFile
from kgportal.formats.xpath_costs import reaches_outside
from kgportal.formats.xpaths import evaluate

STREAM_FROM_BYTES = 8 << 20

_SIMPLE_PATH = re.compile(r"/?(/([^\W\d][\w.-]*:)?[^\W\d][\w.-]*)+")


class XmlReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        records, namespaces = self.spec.records or "/*", self.spec.namespaces
        outward = any(map(reaches_outside, self.expected))
        large = stream.seek(0, 2) >= STREAM_FROM_BYTES
        stream.seek(0)
        elements: Iterable[Any]
        surroundings = b""
        streamed = bool(large and self.expected and not outward and _SIMPLE_PATH.fullmatch(records))
        if streamed:
            elements = _stream(stream, records, namespaces, self.spec.encoding)
        else:
            root = parse_xml(stream, self.spec.encoding)
            elements = _select(root, records, namespaces)
            surroundings = digest(root) if outward else b""
        remaining, first = iter(elements), 1
        while chunk := list(islice(remaining, BATCH_SIZE)):
            found = Elements(chunk, namespaces, surroundings, detached=streamed)
            yield batch_of(found, name, range(first, first + len(chunk)))
            first += len(chunk)
        if first == 1:
            advice = "If its elements are in a namespace, give that a prefix in read.namespaces and use it."
            yield Remark(name, None, f"'{records}' finds no row in the file. {advice}")


def parse_xml(stream: BinaryIO, encoding: str | None = None) -> Any:
    """The root element."""
    root = XmlFile(stream, encoding).parse()
    _refuse_entities(root)
    return root


def digest(root: Any) -> bytes:
    return blake2b(etree.tostring(root), digest_size=16).hexdigest().encode()


def _select(root: Any, records: str, namespaces: Mapping[str, str]) -> list[Any]:
    [found] = evaluate(records, namespaces, [root])
    if not found and _SIMPLE_PATH.fullmatch(f"/{records}"):
        # lxml starts a relative path at the root element, and many other tools just above it.
        [found] = evaluate(f"/{records}", namespaces, [root])
    if not all(map(etree.iselement, found)):
        raise PortalError(f"read.records: '{records}' must find elements, not text or attributes.")
    return found


def _stream(
    stream: BinaryIO, path: str, namespaces: Mapping[str, str], encoding: str | None
) -> Iterator[Any]:
    """Copies of the elements on a simple path, in document order, with the tree dropped as it is read."""
    tags = []
    for step in path.lstrip("/").split("/"):
        evaluate(step, namespaces, [etree.Element("probe")])
        prefix, _, local = step.rpartition(":")
        tags.append(f"{{{namespaces[prefix]}}}{local}" if prefix in namespaces else local)
    anywhere = path.startswith("//")

    def is_row(element: Any) -> bool:
        return list(lineage(element)[-len(tags) if anywhere else 0 :]) == tags

    for number, element in enumerate(chain.from_iterable(XmlFile(stream, encoding).blocks("end", tags[-1]))):
        if not number:
            _refuse_entities(element)
        # A row inside another waits for the outer one, which must stay whole.
        if any(map(is_row, element.iterancestors(tags[-1]))):
            continue
        if is_row(element):
            yield from (deepcopy(row) for row in element.iter(tags[-1]) if is_row(row))
        element.clear()
        for finished in (element, *element.iterancestors()):
            while finished.getprevious() is not None:
                del finished.getparent()[0]


def _refuse_entities(element: Any) -> None:
    dtd = element.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():
        raise PortalError("The file defines entities, which are not read. Write their text in place.")
