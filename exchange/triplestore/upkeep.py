"""What the scheduler has a worker do every two seconds. With nothing due, it only reads."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from exchange.models.rdf import NamedGraph, SparqlChange, SparqlState
from exchange.named_graphs import graphs
from exchange.named_graphs.literals import ties_of
from exchange.named_graphs.run_kind import NAMED_GRAPH
from exchange.triples.translator import Translator
from exchange.triplestore import generation, sync
from exchange.triplestore.stamps import present_stamp
from exchange.triplestore.store import StoreDownError
from ingest.models import Run
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.jobs.leases import LeaseHeldError, give_up
from kgportal.models import Project
from mappings.models.schema import Schema

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(seconds=30)


def keep_up() -> None:
    with suppress(StoreDownError, LeaseHeldError):
        state = SparqlState.get()
        sealed = generation.is_sealed(state)
        _resume_runs()
        if state.error and state.failed and state.failed > timezone.now() - RETRY_AFTER:
            return
        due = (
            SparqlChange.objects.exclude(kind=SparqlChange.Kind.SUBMISSION).exists()
            or sync.stray_submissions().exists()
        )
        if due or not sealed or state.error or state.reflects != present_stamp():
            with generation.exclusively(give_up) as state:
                _update(state)


def rebuild() -> None:
    """Empty the store, and fill it from the database and the landing files."""
    with generation.exclusively() as state:
        sync.prepare(state, afresh=True)
        sync.update(state)


def _update(state: SparqlState) -> None:
    try:
        before = state.reflects.get("ontology"), state.reflects.get("rules")
        sync.update(state)
        if before != (state.reflects["ontology"], state.reflects["rules"]):
            _follow_schema()
    except StoreDownError:
        raise
    except Exception as error:  # The pages show it, since nobody waits for this task.
        logger.exception("The SPARQL index could not be updated.")
        message = str(error) if isinstance(error, PortalError) else f"{type(error).__name__}: {error}"
        SparqlState.objects.update(error=message.replace("\0", ""), failed=timezone.now())


def _follow_schema() -> None:
    """Have a named graph's literals taken anew if the schema now ties other predicates to concepts."""
    translator = Translator(Schema.read())
    for graph in NamedGraph.objects.filter(resolves_literals=True):
        ties = ties_of(graph, translator)
        if any(each != ties for each in graph.submissions.standing().values_list("ties", flat=True)):
            with Project.lock():
                graphs.queue_run(None, graph)


def _resume_runs() -> None:
    """Sooner than the sweep would: the runs that waited for the store or the broker, or lost their worker."""
    runs = Run.objects.filter(kind=NAMED_GRAPH)
    if runs.filter(status=Run.Status.RUNNING).exists():
        runner.recover(Run)
    for run in runs.filter(status=Run.Status.QUEUED).exclude(doing=""):
        if runs.filter(pk=run.pk, status=Run.Status.QUEUED).update(doing=""):
            runner.send(run)
