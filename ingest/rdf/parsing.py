"""From a submitted file to its triples, or to an error that names the line."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from mmap import ACCESS_READ, mmap
from pathlib import Path, PurePath
from typing import IO, Self

from pyoxigraph import DefaultGraph, NamedNode, Quad, RdfFormat, Triple, parse, serialize

from ingest.rdf import contexts
from ingest.rdf.formats import JSON_LD, MEDIA_TYPES, RDF_XML, SUFFIXES, TRIG, TURTLE, Format
from kgportal.errors import PortalError
from kgportal.tabular.decoding import ENCODING_ADVICE, decode
from vocabularies.skos.guards import check_rdf, check_triple_terms
from vocabularies.skos.parsing import statements

UNTOLD = ("", "text/plain", "application/octet-stream", "application/x-www-form-urlencoded")
"""Media types that clients send when nobody chose one."""

_POSITION = re.compile(r"\AParser error (?:at|between) line [^:]*: ")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass
class RdfFile:
    name: str
    path: Path
    format: Format
    graph: str
    """The one graph that it may write to, and the base of its relative IRIs."""

    @classmethod
    def of(cls, name: str, path: Path, media_type: str, graph: str) -> Self:
        """A file's ending tells its format; without a name or an ending, the media type or content does."""
        suffix = PurePath(name).suffix.lower()
        format = SUFFIXES.get(suffix) or (None if suffix else MEDIA_TYPES.get(media_type))
        if suffix == ".owl" or not (format or suffix or media_type not in UNTOLD):
            format = _guess(path)
        if format is None and name:
            raise PortalError(f"{name}: the name does not tell an RDF format. Use {', '.join(SUFFIXES)}.")
        if format is None:
            known = ", ".join(
                media_type for media_type, each in MEDIA_TYPES.items() if each.media_types[0] == media_type
            )
            raise PortalError(f"'{media_type}' is not an RDF format. Send one of {known}.")
        return cls(name if suffix else (name or "body") + format.suffixes[0], path, format, graph)

    def write_triples(self, target: Path) -> int:
        """Write N-Triples whose blank nodes no other file shares, and count them."""
        with self._quads() as quads:
            if self.format.syntax.supports_datasets:
                serialize(self._own(quads), target, RdfFormat.N_TRIPLES)
            else:
                serialize(quads, target, RdfFormat.N_QUADS)
        with target.open("rb") as written:
            count = sum(chunk.count(b"\n") for chunk in iter(lambda: written.read(1 << 20), b""))
        if not count:
            hint = (
                " JSON-LD ignores keys that its @context does not define." if self.format == JSON_LD else ""
            )
            raise PortalError(f"{self.name}, line 1: it holds no triples.{hint}")
        return count

    def line_of(self, wanted: Callable[[Quad], bool] = lambda quad: False) -> int:
        """Where the first such quad ends, or parsing fails: a parser fed by the line shows how far it got."""
        with self._open() as stream, suppress(SyntaxError):
            lines = _LineByLine(stream)
            for quad in parse(lines, self.format.syntax, base_iri=self.graph):  # type: ignore[arg-type]
                if wanted(quad):
                    break
        return lines.number

    @contextmanager
    def _quads(self) -> Iterator[Iterable[Quad]]:
        if self.format == RDF_XML:
            checked = statements(self.name, self.path.read_bytes(), self.graph)
            text = serialize(checked, format=RdfFormat.N_QUADS)
            yield parse(text, RdfFormat.N_QUADS, rename_blank_nodes=True)
            return
        self._check_depth()
        try:
            with self._open() as stream:
                yield parse(stream, self.format.syntax, base_iri=self.graph, rename_blank_nodes=True)
        except SyntaxError as error:
            cause = _POSITION.sub("", error.msg).rstrip(".")
            raise PortalError(f"{self.name}, line {error.lineno or self.line_of()}: {cause}.") from None

    def _own(self, quads: Iterable[Quad]) -> Iterator[Triple]:
        allowed = {DefaultGraph(), NamedNode(self.graph)}
        for quad in quads:
            if quad.graph_name not in allowed:
                line = self.line_of(lambda quad: quad.graph_name not in allowed)
                raise PortalError(
                    f"{self.name}, line {line}: it writes to the graph {quad.graph_name}, "
                    f"but was submitted to <{self.graph}>."
                )
            yield quad.triple

    def _open(self) -> IO[bytes]:
        return self.path.open("rb") if self._prepared is None else io.BytesIO(self._prepared)

    @cached_property
    def _prepared(self) -> bytes | None:
        """What to parse, unless the file can be streamed as it is."""
        if self.format == RDF_XML or (self.format != JSON_LD and not _start(self.path).startswith(_MARKS)):
            return None
        try:
            text = decode(self.path.read_bytes(), None if _start(self.path).startswith(_MARKS) else "utf-8")
        except PortalError as error:
            cause = str(error).replace(ENCODING_ADVICE, "Save it as UTF-8.").removeprefix("read.encoding: ")
            raise PortalError(f"{self.name}: {cause}") from None
        return (self._with_contexts(text) if self.format == JSON_LD else text).encode()

    def _with_contexts(self, text: str) -> str:
        check_rdf(self.name, text, RdfFormat.JSON_LD)
        whole = contexts.inline(self.name, text)
        if whole != text:
            check_rdf(self.name, whole, RdfFormat.JSON_LD)
        return whole

    def _check_depth(self) -> None:
        if self._prepared is not None:
            check_triple_terms(self.name, self._prepared)
        elif self.path.stat().st_size:
            with self.path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
                check_triple_terms(self.name, content)


class _LineByLine:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._ended, self.number = stream, True, 0

    def read(self, size: int = -1) -> bytes:
        if piece := self._stream.readline(size):
            self.number += self._ended
            self._ended = piece.endswith(b"\n")
        return piece


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _guess(path: Path) -> Format:
    start = _start(path).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if re.match(rb"<[?!]|<[\w:.-]+\s+[\w:]+\s*=", start):
        return RDF_XML
    if re.match(rb'[\[\s]*\{\s*"', start):
        return JSON_LD
    return TRIG if b"{" in start else TURTLE
