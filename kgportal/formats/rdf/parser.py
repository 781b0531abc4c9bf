"""From the bytes of an RDF file to its statements, or to an error that names the line.

Messages leave the file's name to the caller. Nothing is fetched.
"""

import io
import math
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import BinaryIO, TextIO

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError, errors_in_file
from kgportal.formats.rdf import limits
from kgportal.formats.rdf.rdf_xml import NO_LANGUAGE, RDF, RdfXml
from kgportal.formats.rdf.syntaxes import (
    JSON_LD,
    N_QUADS,
    N_TRIPLES,
    RDF_XML,
    TURTLE,
    RdfSyntax,
    announced_format,
    check_is_rdf,
)
from kgportal.formats.text import open_text
from kgportal.formats.xml import XmlFile
from kgportal.formats.xml_text import text_of_html, text_of_xml

_BLOCK = 1 << 16
_MARKUP = {NamedNode(f"{RDF}XMLLiteral"): text_of_xml, NamedNode(f"{RDF}HTML"): text_of_html}
_POSITION = re.compile(r"\AParser error (?:at|between) line [^:]*: ")
_REMOTE_CONTEXT = re.compile(r'"@(?:context|import)"\s*:\s*[\["]')
_OTHER_OWL_SYNTAX = re.compile(r"\s*(Prefix|Ontology)[(:]")


def read_statements(
    name: str,
    data: bytes,
    base: str | None = None,
    *,
    encoding: str | None = None,
    setting: str | None = None,
) -> Iterator[Quad]:
    """The statements of a file that is held in memory, with markup as text. Errors name the file."""
    check_is_rdf(name)
    parser = RdfParser(io.BytesIO(data), announced_format(name), base, encoding=encoding, setting=setting)
    with errors_in_file(name):
        yield from parser.quads()


@dataclass
class RdfParser:
    stream: BinaryIO
    """It must be seekable. JSON-LD is held in memory, and every other format is streamed."""
    announced: RdfSyntax | None
    """What the file's name or media type stands for."""
    base: str | None
    """What relative IRIs are resolved against."""
    encoding: str | None = None
    setting: str | None = None
    """What the user calls the choice of an encoding, if there is one."""
    markup_as_text: bool = True
    """Whether rdf:XMLLiteral and rdf:HTML become plain literals of their text."""
    inline_contexts: Callable[[str], str] | None = None
    """Puts remote JSON-LD contexts into a document, line for line. Without it they are refused."""

    @cached_property
    def format(self) -> RdfSyntax:
        """The announced format, unless another is the one that gets as far as a statement."""
        errors = {}
        for format in dict.fromkeys([self.announced or RDF_XML, RDF_XML, TURTLE, N_QUADS, JSON_LD]):
            try:
                next(self._quads(format), None)
            except PortalError as error:
                errors[format] = error
            else:
                return format
        raise errors[self.announced] if self.announced else _likeliest(errors)

    def quads(self) -> Iterator[Quad]:
        """In the order of the file. No two calls share a blank node."""
        quads = self._quads(self.format)
        return map(_with_plain_text, quads) if self.markup_as_text else quads

    def line_of(self, wanted: Callable[[Quad], bool]) -> int:
        """The line on which the first such statement ends."""
        return self._line_reached(self.format, wanted)

    def _quads(self, format: RdfSyntax) -> Iterator[Quad]:
        try:
            if format == RDF_XML:
                xml = self._xml()
                for quad in self._parse(_Feed(xml.blocks()), format):
                    yield _without_language(quad) if xml.has_no_language else quad
            else:
                with closing(self._blocks(format)) as blocks:
                    yield from self._parse(_Feed(blocks), format)
        except SyntaxError as error:
            raise self._explain(error, format) from None

    def _parse(self, feed: "_Feed", format: RdfSyntax) -> Iterator[Quad]:
        # TriG includes Turtle and N-Triples, and files are often named for less than they use.
        syntax = RdfFormat.TRIG if format in (TURTLE, N_TRIPLES) else format.syntax
        return parse(feed, syntax, base_iri=self.base, rename_blank_nodes=True)  # type: ignore[arg-type]

    def _xml(self) -> RdfXml:
        file = XmlFile(self.stream, self.encoding, self.setting)
        return RdfXml(file, self.base, markup_as_text=self.markup_as_text)

    def _blocks(self, format: RdfSyntax) -> Generator[bytes, None, None]:
        if format == JSON_LD:
            yield self._json_ld.encode()
            return
        if self._has_triple_terms:
            with self._text() as text:
                limits.check_triple_terms(text)
        with self._text() as text:
            yield from map(str.encode, iter(partial(text.read, _BLOCK), ""))

    def _lines(self, format: RdfSyntax) -> Iterator[tuple[int, bytes]]:
        if format == RDF_XML:
            yield from self._xml().tags()
        elif format == JSON_LD:
            yield from enumerate(io.BytesIO(self._json_ld.encode()), 1)
        else:
            with self._text() as text:
                yield from enumerate(map(str.encode, text), 1)

    def _text(self) -> AbstractContextManager[TextIO]:
        return open_text(self.stream, self.encoding, setting=self.setting)

    @cached_property
    def _has_triple_terms(self) -> bool:
        with self._text() as text:
            return limits.has_triple_terms(text)

    @cached_property
    def _json_ld(self) -> str:
        with self._text() as file:
            text = file.read()
        limits.check_json_ld(text)
        if self.inline_contexts and (whole := self.inline_contexts(text)) != text:
            limits.check_json_ld(whole)
            return whole
        return text

    def _line_reached(self, format: RdfSyntax, wanted: Callable[[Quad], bool] = lambda quad: False) -> int:
        """Many errors and all statements lack a position. A parser fed by the line shows how far it got."""
        reached = 1

        def lines() -> Iterator[bytes]:
            nonlocal reached
            for number, line in self._lines(format):
                reached = number or reached
                yield line

        with suppress(SyntaxError):
            any(map(wanted, self._parse(_Feed(lines()), format)))
        return reached

    def _explain(self, error: SyntaxError, format: RdfSyntax) -> PortalError:
        if format == JSON_LD and "remote context" in error.msg:
            found = _REMOTE_CONTEXT.search(self._json_ld)
            line = self._json_ld.count("\n", 0, found.start() if found else 0) + 1
            cause = "A remote JSON-LD context is never fetched. Put the context in the file."
            return PlaceError(f"line {line}", cause)
        if format == TURTLE:
            with self._text() as text:
                if _OTHER_OWL_SYNTAX.match(text.read(_BLOCK)):
                    return PortalError("This OWL syntax is not RDF. Save the file as RDF/XML or Turtle.")
        line = error.lineno if error.lineno and format != RDF_XML else self._line_reached(format)
        cause = _POSITION.sub("", error.msg).rstrip(".")
        return PlaceError(f"line {line}", f"This is not valid {format.title}: {cause}.")


class _Feed:
    """Pieces of a text as a file. One read never takes from two of them."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._piece = filter(None, pieces), io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        if not (data := self._piece.read(size)):
            self._piece = io.BytesIO(next(self._pieces, b""))
            data = self._piece.read(size)
        return data


def _likeliest(errors: dict[RdfSyntax, PortalError]) -> PortalError:
    """The error of the format that got furthest. Where several got as far, each is told."""
    lines = {errors[format]: _line_number(errors[format]) for format in (RDF_XML, TURTLE, JSON_LD)}
    furthest = [error for error, line in lines.items() if line == max(lines.values())]
    first = furthest[0]
    if not isinstance(first, PlaceError):
        return first
    causes = dict.fromkeys(error.args[-1] for error in furthest)
    return PlaceError(first.args[0], " ".join(causes))


def _line_number(error: PortalError) -> float:
    """An error with no line, such as a limit, comes from a parser that knew the file for its own."""
    found = re.match(r"Line (\d+)", str(error))
    return int(found[1]) if found else math.inf


def _without_language(quad: Quad) -> Quad:
    term = quad.object
    if isinstance(term, Literal) and term.language == NO_LANGUAGE:
        return Quad(quad.subject, quad.predicate, Literal(term.value))
    return quad


def _with_plain_text(quad: Quad) -> Quad:
    term = quad.object
    if isinstance(term, Literal) and (text_of := _MARKUP.get(term.datatype)):
        return Quad(quad.subject, quad.predicate, Literal(text_of(term.value)), quad.graph_name)
    return quad
