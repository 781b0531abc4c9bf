"""The IRIs of nodes and of the schema. They are valid whatever the ids and names hold."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

from pyoxigraph import NamedNode

from mappings.models.schema import SchemaElement

_HTTP = re.compile(r"https?://[^/?#]", re.IGNORECASE)
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_ENDS_IN_XML_NAME = re.compile(r"[A-Za-z_][\w.-]*\Z", re.ASCII)


def fits_rdf_xml(predicate: str) -> bool:
    """RDF/XML writes a predicate as an element, so its IRI has to end in an XML name."""
    return bool(_ENDS_IN_XML_NAME.search(predicate))


def as_iri(text: str) -> NamedNode | None:
    """The text as it is or else with its forbidden characters percent-encoded, if that makes an IRI."""
    with suppress(ValueError):
        return NamedNode(text)
    address, mark, fragment = _STRAY_PERCENT.sub("%25", text).partition("#")
    with suppress(ValueError):
        return NamedNode(mark.join(quote(part, safe="%/:?@!$&'()*+,;=") for part in (address, fragment)))
    return None


class Iris:
    def __init__(self, base: str, prefixes: Mapping[str, str]) -> None:
        # Nothing but digits can follow a base that ends in a port.
        self.base = base if as_iri(f"{base}x") else f"{base}/"
        self.prefixes = prefixes
        self.schema = f"{self.base}schema/"
        """The namespace of what declares no `iri`. No node lands in it, since an id's slashes are encoded."""

    def node(self, id: str) -> NamedNode:
        if ":" in id and (iri := as_iri(id) if _HTTP.match(id) else self._expanded(id)):
            return iri
        # Parsers would read `.` and `..` as steps of a path.
        return NamedNode(self.base + (id.replace(".", "%2E") if id in (".", "..") else quote(id, safe="")))

    def ids(self, iri: str) -> list[str]:
        """The ids that would give a node this IRI."""

        def guesses() -> Iterator[str]:
            yield unquote(iri.removeprefix(self.base))
            for text in (iri, unquote(iri)):
                yield text
                for prefix, namespace in self.prefixes.items():
                    yield f"{prefix}:{text.removeprefix(namespace)}"

        return [id for id in dict.fromkeys(guesses()) if self.node(id).value == iri]

    def element(self, element: SchemaElement) -> NamedNode:
        """The IRI of a type, a property or a relation."""
        if declared := self._expanded(element.iri) or as_iri(element.iri):
            return declared
        name = quote(element.name, safe="")
        return NamedNode(self.schema + name + ("" if fits_rdf_xml(name.rstrip("_")) else "_"))

    def _expanded(self, text: str) -> NamedNode | None:
        prefix, colon, rest = text.partition(":")
        if colon and prefix in self.prefixes and not rest.startswith("//"):
            return as_iri(self.prefixes[prefix] + rest)
        return None
