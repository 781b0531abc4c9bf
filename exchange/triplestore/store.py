"""Talking to Oxigraph's server. It is the operator's own, so requests do not pass the outbound guard."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Any

import httpx

from kgportal.errors import PortalError
from kgportal.serving.oxigraph import address

N_TRIPLES = "application/n-triples"


class StoreError(PortalError):
    """The store refused a request, or gave up on it."""


class StoreDownError(PortalError):
    def __init__(self) -> None:
        super().__init__("The SPARQL store does not answer. `kgportal serve` starts it.")


class StoreTimeoutError(StoreError):
    """The store was silent for longer than the request allowed."""


@cache
def _client() -> httpx.Client:
    return httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


@contextmanager
def streamed(
    method: str, path: str, *, wait: float | None = None, **request: Any
) -> Iterator[httpx.Response]:
    """Send a request. The reply may have any status, and its body is still to be read."""
    if not (url := address()):
        raise StoreDownError
    try:
        with _client().stream(method, url + path, timeout=httpx.Timeout(wait, connect=3), **request) as reply:
            yield reply
    except httpx.ReadTimeout:
        raise StoreTimeoutError("The SPARQL store took too long to answer.") from None
    except httpx.TransportError:
        raise StoreDownError from None


def has_graph(graph: str) -> bool:
    try:
        with streamed("HEAD", "/store", params={"graph": graph}, wait=5) as reply:
            if reply.status_code not in (200, 404):
                raise StoreDownError
            return reply.status_code == 200
    except StoreTimeoutError:
        raise StoreDownError from None


def update(*operations: str) -> None:
    """Run SPARQL updates in one transaction."""
    if operations:
        headers = {"Content-Type": "application/sparql-update"}
        _request("POST", "/update", content=" ;\n".join(operations), headers=headers)


def add(lines: Iterable[bytes], *, bulk: bool, graph: str = "") -> None:
    """Load N-Quads, or N-Triples into `graph`. A bulk load is much faster, and costs a few files on disk."""
    options = {"lenient": ""} | ({"no_transaction": ""} if bulk else {}) | ({"graph": graph} if graph else {})
    headers = {"Content-Type": N_TRIPLES if graph else "application/n-quads"}
    _request("POST", "/store", params=options, content=lines, headers=headers)


def clear() -> None:
    _request("DELETE", "/store")


def construct(query: str) -> set[bytes]:
    return _triples(_query(query, N_TRIPLES))


def content(graph: str) -> set[bytes]:
    """A whole graph, free of the time limit on queries."""
    if not has_graph(graph):
        return set()
    return _triples(_request("GET", "/store", params={"graph": graph}, headers={"Accept": N_TRIPLES}))


def column(query: str) -> list[str]:
    """The values of a SELECT's one variable."""
    body = _query(query, "application/sparql-results+json")
    try:
        return [term["value"] for row in json.loads(body)["results"]["bindings"] for term in row.values()]
    except ValueError:
        raise _cut_short(body) from None


def _triples(body: bytes) -> set[bytes]:
    if body and not body.endswith(b"\n"):
        raise _cut_short(body)
    return set(BytesIO(body))


def _cut_short(body: bytes) -> StoreError:
    """Oxigraph sends its status first, so a later error can only be the end of the body."""
    return StoreError(f"The SPARQL store broke off an answer: …{body[-60:].decode(errors='replace')}")


def _query(query: str, accept: str) -> bytes:
    headers = {"Content-Type": "application/sparql-query", "Accept": accept}
    return _request("POST", "/query", content=query, headers=headers)


def _request(method: str, path: str, **request: Any) -> bytes:
    with streamed(method, path, **request) as reply:
        body = reply.read()
    if not reply.is_success:
        raise StoreError(f"The SPARQL store answered {reply.status_code}: {reply.text[:300]}")
    return body
