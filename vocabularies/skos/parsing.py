"""From the bytes of an RDF file to its statements, or to an error that names the line."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from xml.parsers import expat

from pyoxigraph import Quad, RdfFormat, parse

from kgportal.errors import PortalError
from kgportal.tabular.decoding import ENCODING_ADVICE, decode
from vocabularies.skos.guards import check_rdf

DEEPEST_XML = 256
"""As in libxml2, which reads the XML of sources."""
FORMATS = {
    **dict.fromkeys((".ttl", ".turtle", ".n3", ".nt"), RdfFormat.TURTLE),
    **dict.fromkeys((".rdf", ".xml", ".owl", ".skos", ".rdfxml"), RdfFormat.RDF_XML),
    **dict.fromkeys((".jsonld", ".json"), RdfFormat.JSON_LD),
}

_XML_DECLARATION = re.compile(r"\A(\s*)<\?xml\s[^>]*\?>")
_LEGACY_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)""", re.IGNORECASE)
_POSITION = re.compile(r"\AParser error (?:at|between) line [^:]*: ")
_REMOTE_CONTEXT = re.compile(r'"@(?:context|import)"\s*:\s*[\["]')


def statements(name: str, data: bytes, base: str | None = None) -> Iterator[Quad]:
    syntax = FORMATS.get(PurePath(name).suffix.lower())
    if syntax is None:
        raise PortalError(
            f"{name}: the name does not tell the format. "
            "Use .ttl for Turtle, .rdf for RDF/XML, .jsonld for JSON-LD, or .csv or .xlsx for a spreadsheet."
        )
    declared = _LEGACY_XML_ENCODING.match(data)
    try:
        text = decode(data, declared[1].decode() if declared else None)
    except PortalError as error:
        cause = str(error).replace(ENCODING_ADVICE, "Save it as UTF-8.").removeprefix("read.encoding: ")
        raise PortalError(f"{name}: {cause}") from error
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if syntax == RdfFormat.RDF_XML:
        # The text is decoded by now, so the declared encoding no longer holds.
        text = _XML_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
        _check_xml(name, text)
    check_rdf(name, text, syntax)
    try:
        yield from parse(text, syntax, base_iri=base)
    except SyntaxError as error:
        line = error.lineno or _line_of_failure(text, syntax, base)
        cause = _POSITION.sub("", error.msg)
        if "remote context" in cause:
            cause = "the JSON-LD context is in another document, which is never fetched. Put it in the file"
            if found := _REMOTE_CONTEXT.search(text):
                line = text.count("\n", 0, found.start()) + 1
        raise PortalError(f"{name}, line {line}: {cause.rstrip('.')}.") from error


def _check_xml(name: str, text: str) -> None:
    """Oxigraph reads a file that is cut short without complaint, and has no limit on depth."""
    parser, depth = expat.ParserCreate(), 0

    def refuse_external(
        entity: str, _parameter: bool, _value: str | None, _base: str | None, target: str | None, *_: object
    ) -> None:
        if target is not None:
            raise PortalError(
                f"{name}, line {parser.CurrentLineNumber}: the entity '{entity}' names another file, "
                "which is never read. Put its content in this file."
            )

    def descend(step: int, *_: object) -> None:
        nonlocal depth
        if (depth := depth + step) > DEEPEST_XML:
            line = parser.CurrentLineNumber
            raise PortalError(f"{name}, line {line}: it is nested more than {DEEPEST_XML} levels deep.")

    parser.EntityDeclHandler = refuse_external
    parser.StartElementHandler, parser.EndElementHandler = partial(descend, 1), partial(descend, -1)
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise PortalError(f"{name}, line {error.lineno}: not well-formed XML ({cause}).") from error


class _LineByLine(io.BytesIO):
    def read(self, size: int | None = -1) -> bytes:
        return self.readline(size)


def _line_of_failure(text: str, syntax: RdfFormat, base: str | None) -> int:
    """Some errors carry no position; a parser that is fed by the line shows how far it got."""
    lines = _LineByLine(text.encode())
    with suppress(SyntaxError):
        for _ in parse(lines, syntax, base_iri=base):
            pass
    return lines.getvalue().count(b"\n", 0, max(lines.tell() - 1, 0)) + 1
