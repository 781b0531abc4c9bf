"""Submissions into the store, and out again. The caller has the turn to write."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import chain

from ingest.models.rdf import NamedGraph, Submission
from ingest.rdf import content, linking, store, writing
from ingest.rdf.lines import terms_of

_BLANK = "FILTER (isBlank(?s) || isBlank(?o) || isTRIPLE(?o))"


def load(submission: Submission, base: str) -> None:
    """Add a submission of which the store holds no blank node."""
    iri, bulk = submission.graph.iri, submission.triples > writing.BULK_FROM
    if not bulk:
        writing.add_together(iri, content.chunks(submission, base), bulk=False)
        return
    writing.add(iri, lambda: content.ground(content.chunks(submission, base)), bulk=True)
    _load_blanks(submission)


def reload(submission: Submission, base: str) -> None:
    """Add a submission of which the store may hold any part."""
    bulk = submission.triples > writing.BULK_FROM
    writing.add(submission.graph.iri, lambda: content.ground(content.chunks(submission, base)), bulk=bulk)
    if _has_blanks(submission):
        _replace_blanks(submission.graph, [submission, *_others(submission)])


def unload(submission: Submission, base: str) -> None:
    """Remove what no other submission to the graph states."""
    graph, others = submission.graph, _others(submission)
    linking.clear(graph)
    if not others:
        writing.drop(graph.iri)
        return
    lost = set(_ground_lines(submission, base))
    # The store takes "01" and "1" for one integer, so another submission's spelling is put back.
    typed = {_start(line) for line in lost if b'"^^<' in line}
    kept = set()
    for line in chain.from_iterable(_ground_lines(other, base) for other in others):
        lost.discard(line)
        if b'"^^<' in line and _start(line) in typed:
            kept.add(line)
    writing.change({graph.iri: (lost, kept)})
    if _has_blanks(submission):
        _replace_blanks(graph, others)


def measure(graph: NamedGraph) -> int:
    return _count(f"GRAPH <{graph.iri}> {{ ?s ?p ?o }}")


def _replace_blanks(graph: NamedGraph, submissions: Sequence[Submission]) -> None:
    """The store's blank nodes do not tell whose they are, so they all go, and those that stand come back."""
    pattern = f"GRAPH <{graph.iri}> {{ ?s ?p ?o }} {_BLANK}"
    linking.clear(graph)
    # The store may still be working through the last request of a worker that was killed.
    for _ in range(2):
        store.update(*writing.removal(graph.iri, pattern))
        if sum(map(_load_blanks, submissions)) >= _count(pattern):
            return


def _load_blanks(submission: Submission) -> int:
    count = sum(chunk.count(b"\n") for chunk in content.blank(content.stated(submission)))
    if count:
        chunks = content.blank(content.stated(submission))
        writing.add_together(submission.graph.iri, chunks, bulk=count > writing.BULK_FROM)
    return count


def _has_blanks(submission: Submission) -> bool:
    return any(content.blank(content.stated(submission)))


def _others(submission: Submission) -> list[Submission]:
    return list(submission.graph.submissions.standing().exclude(pk=submission.pk))


def _ground_lines(submission: Submission, base: str) -> Iterator[bytes]:
    return chain.from_iterable(map(BytesIO, content.ground(content.chunks(submission, base))))


def _start(line: bytes) -> tuple[bytes, ...]:
    return tuple(terms_of(line)[:2])


def _count(pattern: str) -> int:
    return int(store.column(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")[0])
