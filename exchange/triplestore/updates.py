"""Changing the store's graphs, so that its default graph stays the union of all but the sources' graphs.

Oxigraph's own union repeats a triple that several graphs hold, so the default graph is a stored copy.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from exchange.triples.lines import END, in_graph
from exchange.triplestore import store
from exchange.triplestore.names import IDENTITIES, SOURCES
from kgportal.db.bulk import batched

BULK_FROM = 20_000
"""Triples. Up to here a change is one transaction."""

Change = tuple[Collection[bytes], Collection[bytes]]
"""The triples that a graph loses, and those that it gains."""


def difference(stored: set[bytes], wanted: set[bytes]) -> Change:
    return stored - wanted, wanted - stored


def change(changes: Mapping[str, Change]) -> None:
    """Apply changes by graph. No triple may have a blank node."""
    if sum(len(lost) + len(gained) for lost, gained in changes.values()) <= BULK_FROM:
        store.update(
            *(step for graph, (lost, _) in changes.items() if lost for step in _deletion(graph, lost)),
            *(_insertion(graph, gained) for graph, (_, gained) in changes.items() if gained),
        )
        return
    for graph, (lost, gained) in changes.items():
        for some in batched(lost, BULK_FROM):
            store.update(*_deletion(graph, some))
        if gained:
            add(graph, [b"".join(gained)].__iter__, bulk=len(gained) > BULK_FROM)


def add(graph: str, chunks: Callable[[], Iterator[bytes]], *, bulk: bool) -> None:
    """Load triples that have no blank node. `chunks` gives them anew for each copy."""
    if not _in_default_graph(graph):
        store.add(chunks(), bulk=bulk, graph=graph)
    elif not bulk:
        add_together(graph, chunks(), bulk=False)
    else:
        # One load keeps about one core busy.
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(store.add, chunks(), bulk=True)
            store.add(chunks(), bulk=True, graph=graph)
            other.result()


def add_together(graph: str, chunks: Iterable[bytes], *, bulk: bool) -> None:
    """Load both copies in one request, within which a blank node's label means one node."""
    store.add((chunk + in_graph(chunk, graph) for chunk in chunks), bulk=bulk)


def removal(graph: str, pattern: str = "") -> list[str]:
    """The operations that take from a graph the triples ?s ?p ?o that `pattern` gives; by default, all."""
    pattern = pattern or f"GRAPH <{graph}> {{ ?s ?p ?o }}"
    own = f"DELETE {{ GRAPH <{graph}> {{ ?s ?p ?o }} }} WHERE {{ {pattern} }}"
    return [_removal_from_default(graph, pattern), own] if _in_default_graph(graph) else [own]


def drop(graph: str) -> None:
    from_default = removal(graph)[:-1]
    store.update(*from_default, f"DROP SILENT GRAPH <{graph}>")


def _in_default_graph(graph: str) -> bool:
    return not graph.startswith(SOURCES) and graph != IDENTITIES


def _removal_from_default(graph: str, pattern: str) -> str:
    others = f"GRAPH ?g {{ ?s ?p ?o }} FILTER (?g NOT IN (<{graph}>, <{IDENTITIES}>))"
    others += f' FILTER (!STRSTARTS(STR(?g), "{SOURCES}"))'
    return f"DELETE {{ ?s ?p ?o }} WHERE {{ {pattern} FILTER NOT EXISTS {{ {others} }} }}"


def _deletion(graph: str, lines: Collection[bytes]) -> list[str]:
    rows = b"".join(b"(%b)\n" % line[: -len(END)] for line in lines).decode()
    return removal(graph, f"VALUES (?s ?p ?o) {{ {rows} }}")


def _insertion(graph: str, lines: Collection[bytes]) -> str:
    triples = b"".join(lines).decode()
    return f"INSERT DATA {{ {triples if _in_default_graph(graph) else ''} GRAPH <{graph}> {{ {triples} }} }}"
