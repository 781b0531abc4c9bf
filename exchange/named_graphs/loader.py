"""The executor of a named graph's runs. One loads a submission, withdraws one, or only restages literals."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from exchange.models.rdf import NamedGraph, SparqlState, Submission
from exchange.named_graphs.literals import LiteralStaging
from exchange.triples.translator import Translator
from exchange.triplestore import concept_links, generation, submitted_graphs, sync
from exchange.triplestore.store import StoreDownError, StoreError
from ingest.graph.change_log import SPARQL
from ingest.models import GraphChange
from ingest.runs.attempts import MOST_ATTEMPTS, Attempt
from ingest.runs.cleanup import discard_unpublished
from ingest.runs.publication import publish
from ingest.runs.resolution import resolve_staged
from kgportal.jobs.waking import wake

WAITING = "The SPARQL store does not answer. The run goes on once it does."


def execute(attempt: Attempt) -> None:
    try:
        _execute_or_postpone(attempt)
    finally:
        # For changes that found the store's lease taken, and to resume this run if the store was down.
        wake(SPARQL)


def _execute_or_postpone(attempt: Attempt) -> None:
    run = attempt.run
    try:
        generation.matches(SparqlState.get())
    except StoreDownError:
        attempt.postpone(WAITING, counts=False)
    try:
        _execute(attempt)
    except StoreDownError:
        # This attempt counts, since the submission may be what brings the store down.
        if run.attempt >= MOST_ATTEMPTS:
            raise StoreError(f"The SPARQL store stopped during each of {run.attempt} attempts.") from None
        attempt.postpone(WAITING)


def _execute(attempt: Attempt) -> None:
    run, translator = attempt.run, Translator()
    graph = NamedGraph.objects.select_related("dataset").get(dataset=run.dataset_id)
    added = graph.submissions.filter(run=run).first()
    withdrawn = graph.submissions.filter(withdrawal=run).first()
    predicates, restaged = _stage_literals(attempt, graph, translator, added, withdrawn)

    def waiting() -> None:
        if run.doing != (doing := "Waiting for another change to the SPARQL index"):
            attempt.report(doing)

    with generation.exclusively(waiting) as state:
        attempt.report("Loading" if added else "Updating the SPARQL index")
        sync.prepare(state)
        base = sync.base_of(state)
        changed = added or withdrawn
        begun: dict[str, Any] = {"kind": GraphChange.Kind.SUBMISSION, "owner": changed.pk if changed else 0}
        if changed:
            # The store is ahead of the database until the run is published. This row has a failure undone.
            _, first_try = GraphChange.objects.get_or_create(**begun, sparql=True)
            if withdrawn:
                submitted_graphs.unload(changed, base)
            else:
                (submitted_graphs.load if first_try else submitted_graphs.reload)(changed, base)
        concept_links.relink(graph, translator)
        size = graph.size + (added.triples if added else 0)
        with suppress(StoreError):  # Keep the estimate if the graph is too large to count in time.
            size = submitted_graphs.measure(graph)

        @contextmanager
        def publishing() -> Iterator[None]:
            with attempt.ending():
                Submission.objects.filter(pk__in=restaged).update(predicates=predicates, staged_by=run)
                NamedGraph.objects.filter(pk=graph.pk).update(size=size)
                GraphChange.objects.filter(**begun).delete()
                state.save(update_fields=["generation"])
                yield

        run.records = run.records_added = added.triples if added else 0
        run.records_withdrawn = withdrawn.triples if withdrawn else 0
        with generation.advancing(state):
            publish(run, publishing())


def _stage_literals(
    attempt: Attempt,
    graph: NamedGraph,
    translator: Translator,
    added: Submission | None,
    withdrawn: Submission | None,
) -> tuple[dict[str, str], list[int]]:
    """Stage what changes. Returns the graph's concept predicates, and the submissions staged with them."""
    discard_unpublished(attempt)
    staging = LiteralStaging(attempt, graph, translator)
    outdated = [
        each
        for each in graph.submissions.standing()
        if (each.predicates != staging.predicates or staging.difference.rebuilds) and each != withdrawn
    ]
    for submission in filter(None, [*outdated, withdrawn]):
        staging.remove(submission)
    restaged = [*reversed(outdated), *([added] if added else [])]
    for submission in restaged:
        staging.add(submission)
    staging.finish()
    resolve_staged(attempt)
    return staging.predicates, [each.pk for each in restaged]
