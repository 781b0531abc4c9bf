"""A submitted file, checked and written as N-Triples."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Self

from pyoxigraph import DefaultGraph, NamedNode, Quad, RdfFormat, Triple, serialize

from exchange.named_graphs import contexts
from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError, errors_in_file
from kgportal.formats.rdf.parser import RdfParser
from kgportal.formats.rdf.syntaxes import JSON_LD, RdfSyntax, announced_format, check_is_rdf


@dataclass
class RdfFile:
    name: str
    path: Path
    triples: Path
    """The same as N-Triples."""
    format: RdfSyntax
    graph: str
    """The one graph that it may write to, and the base of its relative IRIs."""
    count: int
    """How many triples it has."""

    @classmethod
    def convert(cls, name: str, path: Path, media_type: str, graph: str, target: Path) -> Self:
        """Write the file at `path` to `target`, as N-Triples whose blank nodes no other file shares."""
        check_is_rdf(name, media_type)
        announced = announced_format(name, media_type)
        with errors_in_file(_with_suffix(name, announced)), _parser(path, announced, graph) as parser:
            serialize(_own_triples(parser, graph), target, RdfFormat.N_TRIPLES)
        name = _with_suffix(name, parser.format)
        with target.open("rb") as written:
            count = sum(chunk.count(b"\n") for chunk in iter(lambda: written.read(1 << 20), b""))
        if not count:
            hint = " JSON-LD ignores keys that its @context does not define." * (parser.format == JSON_LD)
            raise PortalError(f"{name}, line 1: it holds no triples.{hint}")
        return cls(name, path, target, parser.format, graph, count)

    def line_of(self, wanted: Callable[[Quad], bool]) -> int:
        with _parser(self.path, self.format, self.graph) as parser:
            return parser.line_of(wanted)


@contextmanager
def _parser(path: Path, format: RdfSyntax | None, graph: str) -> Iterator[RdfParser]:
    with path.open("rb") as stream:
        yield RdfParser(stream, format, graph, markup_as_text=False, inline_contexts=contexts.inline)


def _with_suffix(name: str, format: RdfSyntax | None) -> str:
    """A request's body has no name."""
    return name if PurePath(name).suffix else (name or "body") + (format.suffixes[0] if format else "")


def _own_triples(parser: RdfParser, graph: str) -> Iterator[Triple]:
    allowed = {DefaultGraph(), NamedNode(graph)}
    for quad in parser.quads():
        if quad.graph_name not in allowed:
            line = parser.line_of(lambda quad: quad.graph_name not in allowed)
            raise PlaceError(
                f"line {line}", f"it writes to the graph {quad.graph_name}, but was submitted to <{graph}>."
            )
        yield quad.triple
