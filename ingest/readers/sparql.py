"""The rows of a SELECT over one file.

rdflib both checks and runs the query, so that no difference between two parsers can let a SERVICE through.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyoxigraph as ox
from rdflib import XSD, BNode, Graph, Literal, URIRef
from rdflib.plugins.sparql.algebra import translateQuery, traverse
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.plugins.sparql.sparql import Query

from ingest.readers.base import BATCH_SIZE, Batch, batch_of
from ingest.readers.individuals import is_number
from ingest.readers.tables import Table
from kgportal.errors import PortalError
from kgportal.formats.tables.cells import Number
from kgportal.formats.text import storable
from kgportal.subprocess_limits import run_limited

SECONDS = 300
MEGABYTES = 4096


def query_batches(
    file: str, quads: Iterable[ox.Quad], text: str, namespaces: Mapping[str, str], blank: str
) -> Iterator[Batch]:
    """A blank node shows as `blank` and its number."""

    def evaluate() -> tuple[list[str], list[list[str]]]:
        result = _graph(quads, blank).query(query)
        variables = list(result.vars or ()) if chosen else sorted(result.vars or ())
        rows = [[_cell(row.get(name, "")) for name in variables] for row in result.bindings]
        return [str(name) for name in variables], rows

    try:
        query, chosen, ordered = _prepare(text, namespaces)
    except Exception as error:  # rdflib reports most faults of a query as a bare Exception.
        raise PortalError(f"read.query: {error}") from error
    try:
        variables, rows = run_limited(evaluate, seconds=SECONDS, megabytes=MEGABYTES)
    except PortalError as error:
        raise PortalError(f"read.query: {error}") from error
    if not ordered:
        rows.sort()
    for start in range(0, max(len(rows), 1), BATCH_SIZE):
        table = Table.from_rows(variables, rows[start : start + BATCH_SIZE])
        yield batch_of(table, file, range(start + 1, start + 1 + len(table)))


def _cell(term: Any) -> str:
    text = storable(str(term))
    if not isinstance(term, Literal) or not is_number(text, str(term.datatype)):
        return text
    number = Number(text)
    number.value = text
    return number


def _prepare(text: str, namespaces: Mapping[str, str]) -> tuple[Query, bool, bool]:
    """The query, and whether it fixes the order of its columns and of its rows."""
    parsed = parseQuery(text)
    body = parsed[1]
    if body.name != "SelectQuery":
        raise PortalError("Only a SELECT gives rows.")
    traverse(body, visitPre=_refuse_outside_data)
    return translateQuery(parsed, initNs=dict(namespaces)), bool(body.projection), bool(body.orderby)


def _refuse_outside_data(node: object) -> None:
    if isinstance(node, CompValue) and node.name in ("ServiceGraphPattern", "DatasetClause"):
        raise PortalError("SERVICE and FROM are not allowed: the query reads only the file.")


def _graph(quads: Iterable[ox.Quad], blank: str) -> Graph:
    graph = Graph()
    blanks: dict[ox.BlankNode, BNode] = {}

    def convert(term: Any) -> Any:
        if isinstance(term, ox.NamedNode):
            return URIRef(term.value)
        if isinstance(term, ox.BlankNode):
            # Numbered in order, so that the same file gives the same rows.
            return blanks.setdefault(term, BNode(f"{blank}{len(blanks)}"))
        if not isinstance(term, ox.Literal):
            return Literal(str(term))
        if term.language or term.datatype.value == str(XSD.string):
            return Literal(term.value, lang=term.language)
        return Literal(term.value, datatype=term.datatype.value, normalize=False)

    for quad in quads:
        graph.add((convert(quad.subject), convert(quad.predicate), convert(quad.object)))
    return graph
