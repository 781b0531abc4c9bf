"""Submissions into the store, and out again. The caller has the turn to write."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import chain

from exchange.models.rdf import NamedGraph, Submission
from exchange.triples.lines import terms_of
from exchange.triplestore import concept_links, store, submission_triples, updates

_BLANK = "FILTER (isBlank(?s) || isBlank(?o) || isTRIPLE(?o))"


def load(submission: Submission, base: str) -> None:
    """Add a submission of which the store holds no blank node."""
    iri, bulk = submission.graph.iri, submission.triples > updates.BULK_FROM
    if not bulk:
        updates.add_together(iri, submission_triples.chunks(submission, base), bulk=False)
        return
    updates.add(
        iri, lambda: submission_triples.ground(submission_triples.chunks(submission, base)), bulk=True
    )
    _load_blanks(submission)


def reload(submission: Submission, base: str) -> None:
    """Add a submission of which the store may hold any part."""
    bulk = submission.triples > updates.BULK_FROM
    updates.add(
        submission.graph.iri,
        lambda: submission_triples.ground(submission_triples.chunks(submission, base)),
        bulk=bulk,
    )
    if _has_blanks(submission):
        _replace_blanks(submission.graph, [submission, *_others(submission)])


def unload(submission: Submission, base: str) -> None:
    """Remove what no other submission to the graph states."""
    graph, others = submission.graph, _others(submission)
    concept_links.clear(graph)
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
    if _has_blanks(submission):
        _replace_blanks(graph, others)


def measure(graph: NamedGraph) -> int:
    return _count(f"GRAPH <{graph.iri}> {{ ?s ?p ?o }}")


def _replace_blanks(graph: NamedGraph, submissions: Sequence[Submission]) -> None:
    """The store's blank nodes do not tell whose they are, so they all go, and those that stand come back."""
    pattern = f"GRAPH <{graph.iri}> {{ ?s ?p ?o }} {_BLANK}"
    concept_links.clear(graph)
    # The store may still be working through the last request of a worker that was killed.
    for _ in range(2):
        store.update(*updates.removal(graph.iri, pattern))
        if sum(map(_load_blanks, submissions)) >= _count(pattern):
            return


def _load_blanks(submission: Submission) -> int:
    count = sum(
        chunk.count(b"\n") for chunk in submission_triples.blank(submission_triples.stated(submission))
    )
    if count:
        chunks = submission_triples.blank(submission_triples.stated(submission))
        updates.add_together(submission.graph.iri, chunks, bulk=count > updates.BULK_FROM)
    return count


def _has_blanks(submission: Submission) -> bool:
    return any(submission_triples.blank(submission_triples.stated(submission)))


def _others(submission: Submission) -> list[Submission]:
    return list(submission.graph.submissions.standing().exclude(pk=submission.pk))


def _ground_lines(submission: Submission, base: str) -> Iterator[bytes]:
    return chain.from_iterable(
        map(BytesIO, submission_triples.ground(submission_triples.chunks(submission, base)))
    )


def _start(line: bytes) -> tuple[bytes, ...]:
    return tuple(terms_of(line)[:2])


def _count(pattern: str) -> int:
    return int(store.column(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")[0])
