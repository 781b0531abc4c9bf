"""A named graph as a file, straight from the landing files, so that it needs no store."""

from collections.abc import Iterator
from io import BytesIO
from tempfile import TemporaryFile

from django.http import FileResponse, HttpResponseBase
from pyoxigraph import RdfFormat, parse, serialize

from exchange.models.rdf import NamedGraph, Submission
from exchange.triples.lines import in_graph
from exchange.triples.translator import PROV, Translator
from exchange.triplestore import submission_triples
from ingest.models import Run
from kgportal.errors import ConflictError
from kgportal.formats.rdf.syntaxes import format_named

_WITH_GRAPHS = (RdfFormat.N_QUADS, RdfFormat.TRIG)


def graph_download(graph: NamedGraph, format_name: str, as_of: Submission | None = None) -> HttpResponseBase:
    """The graph as it is, or as it was just after a submission, with its provenance."""
    format, translator = format_named(format_name), Translator()
    if as_of and as_of.run.status != Run.Status.SUCCEEDED:
        raise ConflictError(f"{as_of} has not been loaded: its run is {as_of.run.status}.")
    submissions = graph.submissions.as_of(as_of) if as_of else graph.submissions.standing()
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with TemporaryFile() as quads:
        for chunk in _distinct(list(submissions.order_by("id")), translator.iris.base):
            quads.write(in_graph(chunk, graph.iri) if format.syntax in _WITH_GRAPHS else chunk)
        quads.seek(0)
        prefixes = translator.prefixes() | {"prov": PROV}
        serialize(parse(quads, RdfFormat.N_QUADS, lenient=True), file, format.syntax, prefixes=prefixes)
    file.seek(0)
    name = f"graph-{graph.pk}{f'-as-of-{as_of.pk}' if as_of else ''}{format.suffixes[0]}"
    return FileResponse(file, as_attachment=True, filename=name, content_type=format.media_types[0])


def _distinct(submissions: list[Submission], base: str) -> Iterator[bytes]:
    seen: set[bytes] = set()
    for submission in submissions:
        for chunk in submission_triples.chunks(submission, base):
            new = [line for line in dict.fromkeys(BytesIO(chunk)) if line not in seen]
            seen.update(new)
            yield b"".join(new)
