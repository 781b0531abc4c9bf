"""What curators do with named graphs. Whatever changes a graph's content is a run, and they run in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

from pyoxigraph import NamedNode

from exchange.models.rdf import NamedGraph, Submission
from exchange.named_graphs import shapes as shacl
from exchange.named_graphs.literals import concept_predicates
from exchange.named_graphs.run_kind import NAMED_GRAPH
from exchange.named_graphs.uploads import Upload, received
from exchange.triples.translator import Translator
from exchange.triplestore.names import OWN
from ingest import landing
from ingest.fetchers.base import Fetched
from ingest.graph import change_log
from ingest.landing import Landed
from ingest.models import Dataset, GraphChange, Run
from ingest.runs.deletion import deleting
from kgportal.errors import ConflictError, PortalError, did_you_mean
from kgportal.jobs import runner
from kgportal.models import Project, User
from mappings.history.deletions import log_deletion
from mappings.models import Mapping

LONGEST_IRI = 600


def register(
    iri: str, description: str = "", *, resolves_literals: bool = False, shapes: Upload | None = None
) -> NamedGraph:
    iri = iri.strip()
    try:
        NamedNode(iri)
    except ValueError as error:
        raise PortalError(
            f"'{iri}' is not an IRI such as https://example.org/graphs/people: {error}."
        ) from None
    if len(iri) > LONGEST_IRI:
        raise PortalError(f"A graph's IRI may have up to {LONGEST_IRI} characters.")
    if iri.startswith(OWN):
        raise PortalError(f"IRIs that start with {OWN} name the portal's own graphs.")
    turtle = _read_shapes(shapes, iri)
    with Project.lock():
        if NamedGraph.objects.filter(iri=iri).exists():
            raise ConflictError(f"The graph {iri} is registered already.")
        draft = uuid4().hex
        mapping = Mapping.objects.create(name=draft)
        mapping.versions.create(number=1, text="{}")
        dataset = Dataset.objects.create(name=draft, title=iri, mapping=mapping)
        graph = NamedGraph.objects.create(
            iri=iri,
            description=description,
            dataset=dataset,
            resolves_literals=resolves_literals,
            shapes=turtle,
        )
        # No source can have a colon in its name.
        dataset.name = mapping.name = f"graph:{graph.pk}"
        dataset.save()
        mapping.save()
        return graph


def find(iri: str) -> NamedGraph:
    if not iri.strip():
        raise PortalError("Name the graph to write to, as ?graph=IRI.")
    if graph := NamedGraph.objects.filter(iri=iri.strip()).first():
        return graph
    hint = did_you_mean(iri, NamedGraph.objects.values_list("iri", flat=True)[:1000])
    raise PortalError(f"The graph {iri} is not registered.{hint}")


def configure(
    user: User, graph: NamedGraph, *, description: str | None = None, resolves_literals: bool | None = None
) -> None:
    """A setting that is None stays. A change to `resolves_literals` also applies to earlier submissions."""
    with locked(graph):
        if description is not None:
            graph.description = description
        if resolves_literals not in (None, graph.resolves_literals):
            graph.resolves_literals = bool(resolves_literals)
            if graph.submissions.exists():
                queue_run(user, graph)
        graph.save(update_fields=["description", "resolves_literals"])


def set_shapes(graph: NamedGraph, upload: Upload | None) -> None:
    """Set the SHACL shapes that later submissions must meet. None removes them."""
    shapes = _read_shapes(upload, graph.iri)
    with locked(graph):
        graph.shapes = shapes
        graph.save(update_fields=["shapes"])


def submit(user: User, graph: NamedGraph, uploads: Sequence[Upload]) -> list[Submission]:
    """Check, keep and queue each file as a submission. If one is invalid, none is queued."""
    if not uploads:
        raise PortalError(
            "There is nothing to submit. Send RDF as the body, or as files in the field 'files'."
        )
    with received(uploads, graph.iri) as files:
        if graph.shapes:
            shacl.check(graph.shapes, files)
        landed = [[_land(each.name, each.path), _land(f"{each.name}.nt", each.triples)] for each in files]
    with locked(graph):
        return [
            graph.submissions.create(
                name=each.name,
                format=each.format.name,
                checksum=kept[1].checksum,
                triples=each.count,
                agent=user.username,
                run=queue_run(user, graph, landing=asdict(Fetched(kept))),
            )
            for each, kept in zip(files, landed, strict=True)
        ]


def withdraw(user: User, submission: Submission) -> Run:
    """Queue the removal of what only this submission states."""
    with locked(submission.graph):
        submission.refresh_from_db()
        if submission.run.active:
            raise ConflictError(f"{submission} is not loaded yet. Cancel its run, or wait for it to end.")
        if submission.status != Run.Status.SUCCEEDED:
            raise ConflictError(f"{submission} cannot be withdrawn: its status is '{submission.status}'.")
        submission.withdrawal = run = queue_run(user, submission.graph)
        submission.save(update_fields=["withdrawal"])
        return run


def delete(user: User | None, graph: NamedGraph) -> None:
    """Delete a graph with its submissions and runs. The store may be down: it drops the triples later."""
    with deleting(user, graph.dataset):
        submissions, changes = graph.submissions.all(), GraphChange.objects
        log_deletion(user, "named graph", graph.iri, f"submissions: {submissions.count():,}")
        changes.filter(kind=GraphChange.Kind.SUBMISSION, owner__in=submissions.values("pk")).delete()
        change_log.note(GraphChange.Kind.GRAPH, graph.pk, [graph.iri])
        submissions.delete()
        NamedGraph.objects.filter(pk=graph.pk).delete()


@contextmanager
def locked(graph: NamedGraph) -> Iterator[None]:
    """`Project.lock()`, with the graph read again: it may have been deleted since the request began."""
    with Project.lock():
        try:
            graph.refresh_from_db()
        except NamedGraph.DoesNotExist:
            raise ConflictError(f"Someone has deleted {graph}.") from None
        yield


def queue_run(user: User | None, graph: NamedGraph, **values: Any) -> Run:
    """Call it inside `locked`, so that runs become visible in the order of their ids."""
    run = graph.dataset.runs.create(user=user, kind=NAMED_GRAPH, **values)
    runner.send(run)
    return run


def follow_schema() -> None:
    """Queue a run for each graph whose literals were resolved under other predicates than the schema's."""
    translator = Translator()
    for graph in NamedGraph.objects.filter(resolves_literals=True):
        staged = graph.submissions.standing().values_list("predicates", flat=True)
        predicates = concept_predicates(graph, translator)
        if any(each != predicates for each in staged):
            with suppress(ConflictError), locked(graph):
                queue_run(None, graph)


def resume_runs() -> None:
    """Send again, without waiting for the sweep, the runs that waited for the store or lost their worker."""
    runs = Run.objects.filter(kind=NAMED_GRAPH)
    if runs.filter(status=Run.Status.RUNNING).exists():
        runner.recover(Run)
    for run in runs.filter(status=Run.Status.QUEUED).exclude(doing=""):
        if runs.filter(pk=run.pk, status=Run.Status.QUEUED).update(doing=""):
            runner.send(run)


def _read_shapes(upload: Upload | None, iri: str) -> str:
    if upload is None:
        return ""
    with received([upload], iri) as [shapes]:
        return shacl.as_shapes(shapes.name, shapes.triples)


def _land(name: str, path: Path) -> Landed:
    with path.open("rb") as stream:
        return landing.keep(name, stream)
