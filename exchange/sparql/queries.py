"""Users' queries: read-only, within the limits, and never to another server."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from secrets import choice
from string import ascii_lowercase

import httpx
from django.conf import settings
from pyoxigraph import NamedNode, QueryResultsFormat, RdfFormat, parse, parse_query_results, serialize

from exchange.sparql.syntax_errors import reworded, undeclared_prefix
from exchange.triples.iris import Iris
from exchange.triples.translator import Translator
from exchange.triplestore import lag, store
from exchange.triplestore.names import OWN, SOURCES
from kgportal.errors import PortalError
from kgportal.models import Project
from kgportal.serving import oxigraph

MOST_BYTES = 256 << 20
TABLE_TYPES = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
    "application/json": QueryResultsFormat.JSON,
    "application/xml": QueryResultsFormat.XML,
}
GRAPH_TYPES = {
    "text/turtle": RdfFormat.TURTLE,
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/ld+json": RdfFormat.JSON_LD,
    "application/rdf+xml": RdfFormat.RDF_XML,
    "application/n-quads": RdfFormat.N_QUADS,
    "application/trig": RdfFormat.TRIG,
    "application/json": RdfFormat.JSON_LD,
    "application/xml": RdfFormat.RDF_XML,
}

GraphParameters = Sequence[tuple[str, str]]
"""The protocol's `default-graph-uri` and `named-graph-uri` parameters."""
_NOTHING = [("default-graph-uri", f"{OWN}nothing"), ("named-graph-uri", f"{OWN}nothing")]


def _spelled(word: str) -> str:
    """A pattern for a word, any of whose letters may be an escape."""
    return "".join(rf"(?:{c}|\\u0+(?:{ord(c):x}|{ord(c.upper()):x}))" for c in word)


_SECONDS_TO_STOP = 3
_SERVICE = re.compile(f"({_spelled('ser')})({_spelled('vice')})", re.IGNORECASE)
_NAMES_A_GRAPH = re.compile(f"(?<![?$])(?:{_spelled('graph')}|{_spelled('from')})", re.IGNORECASE)
"""It also finds these letters in a name or a string. Such a query only waits longer during a rebuild."""
_IRI = r"""[^<>"{}|^`\\\s]*"""
_STRINGS = [rf"{quote}(?:\\.|[^\\])*?{quote}" for quote in ('"' * 3, "'" * 3, '"', "'")]
_TOKEN = re.compile(
    rf"""{"|".join(_STRINGS)}|<{_IRI}>|#[^\r\n]*|[?$:]\w+"""
    rf"|(?P<doubt>\\|(?:graph|from(?:\s+named)?)(?:\s*<(?P<graph>[a-z][\w+.-]*:{_IRI})>)?)",
    re.IGNORECASE,
)
"""Strings, IRIs, comments and names, which are passed over; escapes, and keywords that name graphs."""
_UPDATE = re.compile(
    r"^\s*(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|COPY|MOVE|ADD|WITH)\b", re.IGNORECASE | re.MULTILINE
)


class QuerySyntaxError(PortalError):
    pass


class TimeLimitError(PortalError):
    def __init__(self) -> None:
        super().__init__(
            f"The query was stopped at the time limit of {settings.KGPORTAL_SPARQL_TIMEOUT} seconds."
        )


@dataclass(frozen=True)
class QueryResults:
    body: bytes
    """N-Triples or TSV: either has one result on a line."""
    is_graph: bool
    more: bool
    """Whether the query has more results than these."""

    @property
    def media_types(self) -> list[str]:
        return list(GRAPH_TYPES if self.is_graph else TABLE_TYPES)

    def serialised(self, media_type: str) -> bytes:
        if self.is_graph:
            triples = parse(self.body, RdfFormat.N_TRIPLES, lenient=True)
            return serialize(triples, format=GRAPH_TYPES[media_type]) or b""
        results = parse_query_results(self.body, QueryResultsFormat.TSV)
        return results.serialize(format=TABLE_TYPES[media_type]) or b""


def answer(query: str, dataset: GraphParameters = ()) -> QueryResults:
    """All the results, or an error: a part of them would pass for the whole."""
    limit = settings.KGPORTAL_SPARQL_MAX_RESULTS
    found = first_results(query, limit, dataset)
    if found.more:
        raise PortalError(f"The query has more than the limit of {limit:,} results. Use LIMIT and OFFSET.")
    return found


def first_results(query: str, limit: int, dataset: GraphParameters = ()) -> QueryResults:
    lag.require_whole(named_graphs=bool(dataset or _NAMES_A_GRAPH.search(query)))
    if _may_read_sources(query, dataset):
        lag.require_sources()
    try:
        _refuse_service(query)
        return _run(query, limit, dataset)
    except QuerySyntaxError as error:
        hint = " This endpoint is read-only, and takes no updates." if _UPDATE.search(query) else ""
        cause = undeclared_prefix(query, Translator().prefixes()) or error
        raise QuerySyntaxError(f"This is not a SPARQL query.{hint} {cause}") from None


def _may_read_sources(query: str, dataset: GraphParameters) -> bool:
    """False only if each graph that it names is spelled in full, and is no source's."""
    named = [iri for _, iri in dataset]
    named += (token["graph"] or SOURCES for token in _TOKEN.finditer(query) if token["doubt"])
    return any(iri.startswith(SOURCES) for iri in named)


def _refuse_service(query: str) -> None:
    """Have the store's own parser tell the keyword from the same letters in a string, name or comment.

    With random letters put into each "service", only a query that had it as a keyword stops parsing.
    A second parser could read a query otherwise than the one that runs it.
    """
    if not _SERVICE.search(query):
        return
    letters = "".join(choice(ascii_lowercase) for _ in range(12))
    try:
        _run(_SERVICE.sub(rf"\1{letters}\2", query), 0, _NOTHING)
    except QuerySyntaxError:
        # GRAPH has the same grammar, so what fails now is wrong for another reason.
        with_graph = re.sub(rf"{_SERVICE.pattern}(\s*silent)?", "GRAPH", query, flags=re.IGNORECASE)
        _run(with_graph, 0, _NOTHING)
        raise PortalError("SERVICE is not allowed: this endpoint does not query other servers.") from None


def _run(query: str, limit: int, dataset: GraphParameters) -> QueryResults:
    seconds = settings.KGPORTAL_SPARQL_TIMEOUT
    headers = {
        "Content-Type": "application/sparql-query",
        "Accept": f"text/tab-separated-values, {store.N_TRIPLES}",
    }
    # The store would resolve relative IRIs against its own address. A BASE in the query still wins.
    query = f"BASE {NamedNode(Iris(Project.get().base_iri, {}).base)}\n{query}"
    deadline = time.monotonic() + seconds
    try:
        with store.streamed(
            "POST", "/query", params=dataset, content=query, headers=headers, wait=seconds + _SECONDS_TO_STOP
        ) as reply:
            if reply.is_success:
                return _read(reply, limit, deadline)
            message = " ".join(reply.read().decode(errors="replace").split())
    except store.StoreTimeoutError:
        # Oxigraph looks at its clock only when it reads, so a product that it has in memory would never end.
        oxigraph.restart()
        raise TimeLimitError from None
    if reply.status_code == 400:
        raise QuerySyntaxError(reworded(message, lines_added=1))
    raise _failure(message[:300])


def _read(reply: httpx.Response, limit: int, deadline: float) -> QueryResults:
    is_graph = reply.headers["Content-Type"].startswith(store.N_TRIPLES)
    body, lines, most = bytearray(), 0, limit + (not is_graph)
    for chunk in reply.iter_bytes():
        body += chunk
        if (lines := lines + chunk.count(b"\n")) > most:
            return QueryResults(bytes(body.rsplit(b"\n", lines - most + 1)[0] + b"\n"), is_graph, more=True)
        if time.monotonic() > deadline:
            raise TimeLimitError
        if len(body) > MOST_BYTES:
            raise PortalError(f"The results pass the limit of {MOST_BYTES >> 20} MB. Use LIMIT and OFFSET.")
    # Oxigraph sends its status first, so a later error is an unfinished last line.
    if (rest := body.rpartition(b"\n")[2]) not in (b"", b"true", b"false"):
        raise _failure(rest.decode(errors="replace"))
    return QueryResults(bytes(body), is_graph, more=False)


def _failure(message: str) -> PortalError:
    return TimeLimitError() if "cancelled" in message else PortalError(f"The query failed: {message}")
