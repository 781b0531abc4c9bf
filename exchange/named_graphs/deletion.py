"""Deleting a named graph, with its submissions and runs. Decisions and tables stay."""

from django.db import transaction

from exchange.models.rdf import NamedGraph, SparqlChange
from ingest.models import Run, SourceRow
from ingest.runs.cleanup import purge
from ingest.runs.publication import take_back
from kgportal.db.bulk import batched
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.history.deletions import log_deletion


def delete_graph(user: User | None, graph: NamedGraph) -> None:
    """The store need not be up: the index drops the triples before it takes any other change."""
    with Project.lock():
        if not NamedGraph.objects.filter(pk=graph.pk).exists():
            raise ConflictError(f"Someone has deleted {graph}.")
        source, submissions = graph.source, graph.submissions.all()
        if run := source.runs.filter(status__in=Run.ACTIVE).first():
            raise ConflictError(f"{run} of {graph} is {run.status}. Cancel it, or let it end.")
        log_deletion(user, "named graph", graph.iri, f"submissions: {submissions.count():,}")
        if first := source.runs.filter(status=Run.Status.SUCCEEDED).order_by("id").first():
            take_back(user, first)
        SparqlChange.objects.filter(
            kind=SparqlChange.Kind.SUBMISSION, owner__in=submissions.values("pk")
        ).delete()
        SparqlChange.objects.create(kind=SparqlChange.Kind.GRAPH, owner=graph.pk, keys=[graph.iri])
        runs, mapping = list(source.runs.values_list("id", flat=True)), source.mapping
        submissions.delete()
        NamedGraph.objects.filter(pk=graph.pk).delete()
        source.delete()
        mapping.delete()
    # A record without a source never shows, so these can go in short transactions.
    for some in batched(runs):
        purge(SourceRow.objects.filter(run__in=some), transaction.atomic)
