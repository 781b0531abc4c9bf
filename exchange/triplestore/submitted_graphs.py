"""Submissions into the store, and out again. The caller holds the store's lease."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import chain

from exchange.models.rdf import NamedGraph, Submission
from exchange.triples.lines import terms_of
from exchange.triplestore import store, updates
from exchange.triplestore.names import concepts_graph
from exchange.triplestore.submission_triples import chunks, ground, with_blanks

_BLANK = "FILTER (isBlank(?s) || isBlank(?o) || isTRIPLE(?o))"


def load(submission: Submission, base: str) -> None:
    """Add a submission for the first time. A second time would double its blank nodes."""
    iri, bulk = submission.graph.iri, submission.triples > updates.BULK_FROM
    if not bulk:
        updates.add_together(iri, chunks(submission, base), bulk=False)
        return
    updates.add(iri, lambda: ground(submission, base), bulk=True)
    _load_blanks(submission)


def reload(submission: Submission, base: str) -> None:
    """Add a submission of which an interrupted run may have loaded any part."""
    bulk = submission.triples > updates.BULK_FROM
    updates.add(submission.graph.iri, lambda: ground(submission, base), bulk=bulk)
    if any(with_blanks(submission)):
        _replace_blanks(submission.graph, [submission, *_others(submission)])


def unload(submission: Submission, base: str) -> None:
    """Remove what no other submission to the graph states."""
    graph, others = submission.graph, _others(submission)
    updates.drop(concepts_graph(graph.pk))
    if not others:
        updates.drop(graph.iri)
        return
    lost = set(_ground_lines(submission, base))
    # The store takes "01" and "1" for one integer, so another submission's spelling is put back.
    typed = {_start(line) for line in lost if b'"^^<' in line}
    kept = set()
    for line in chain.from_iterable(_ground_lines(other, base) for other in others):
        lost.discard(line)
        if b'"^^<' in line and _start(line) in typed:
            kept.add(line)
    updates.change({graph.iri: (lost, kept)})
    if any(with_blanks(submission)):
        _replace_blanks(graph, others)


def measure(graph: NamedGraph) -> int:
    return _count(f"GRAPH <{graph.iri}> {{ ?s ?p ?o }}")


def _replace_blanks(graph: NamedGraph, submissions: Sequence[Submission]) -> None:
    """Remove all triples with blank nodes, and load those of `submissions`: the store renames blank nodes."""
    pattern = f"GRAPH <{graph.iri}> {{ ?s ?p ?o }} {_BLANK}"
    updates.drop(concepts_graph(graph.pk))
    # The store may still be working through the last request of a worker that was killed.
    for _ in range(2):
        store.update(*updates.removal(graph.iri, pattern))
        if sum(map(_load_blanks, submissions)) >= _count(pattern):
            return


def _load_blanks(submission: Submission) -> int:
    count = sum(chunk.count(b"\n") for chunk in with_blanks(submission))
    if count:
        updates.add_together(submission.graph.iri, with_blanks(submission), bulk=count > updates.BULK_FROM)
    return count


def _others(submission: Submission) -> list[Submission]:
    return list(submission.graph.submissions.standing().exclude(pk=submission.pk))


def _ground_lines(submission: Submission, base: str) -> Iterator[bytes]:
    return chain.from_iterable(map(BytesIO, ground(submission, base)))


def _start(line: bytes) -> tuple[bytes, ...]:
    return tuple(terms_of(line)[:2])


def _count(pattern: str) -> int:
    return int(store.column(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")[0])
