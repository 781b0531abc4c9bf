"""A named graph's run: it loads a submission, withdraws one, or only takes the graph's literals anew."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from exchange.models.rdf import NamedGraph, SparqlChange, SparqlState, Submission
from exchange.named_graphs.literals import Staging
from exchange.triples.translator import Translator
from exchange.triplestore import concept_links, generation, submitted_graphs, sync
from exchange.triplestore.store import StoreDownError, StoreError
from ingest.runs.attempts import MOST_ATTEMPTS, Attempt
from ingest.runs.cleanup import discard_unpublished
from ingest.runs.publication import publish
from ingest.runs.resolution import resolve_staged
from mappings.models.schema import Schema

WAITING = "The SPARQL store does not answer. The run goes on once it does."


def carry_out(attempt: Attempt) -> None:
    run = attempt.run
    try:
        generation.is_sealed(SparqlState.get())
    except StoreDownError:
        attempt.postpone(WAITING, counts=False)
    try:
        _carry_out(attempt)
    except StoreDownError:
        # This attempt counts, since the submission may be what brings the store down.
        if run.attempt >= MOST_ATTEMPTS:
            raise StoreError(f"The SPARQL store stopped during each of {run.attempt} attempts.") from None
        attempt.postpone(WAITING)


def _carry_out(attempt: Attempt) -> None:
    run, translator = attempt.run, Translator(Schema.read())
    graph = NamedGraph.objects.select_related("dataset").get(dataset=run.dataset_id)
    added, withdrawn = (
        graph.submissions.filter(run=run).first(),
        graph.submissions.filter(withdrawal=run).first(),
    )
    ties, tied = _stage_literals(attempt, graph, translator, added, withdrawn)

    def waiting() -> None:
        if run.doing != (doing := "Waiting for another change to the SPARQL index"):
            attempt.report(doing)

    with generation.exclusively(waiting) as state:
        attempt.report("Loading" if added else "Updating the SPARQL index")
        sync.prepare(state)
        base = sync.base_of(state)
        if changed := added or withdrawn:
            # Until the run is published, the store is ahead of the database. The row has that put right.
            _, first_try = SparqlChange.objects.get_or_create(
                kind=SparqlChange.Kind.SUBMISSION, owner=changed.pk
            )
            if withdrawn:
                submitted_graphs.unload(changed, base)
            else:
                (submitted_graphs.load if first_try else submitted_graphs.reload)(changed, base)
        concept_links.relink(graph, translator)
        size = graph.size + (added.triples if added else 0)
        with suppress(
            StoreError
        ):  # The estimate stands for a graph too large to count within the time limit.
            size = submitted_graphs.measure(graph)

        @contextmanager
        def publishing() -> Iterator[None]:
            with attempt.ending():
                Submission.objects.filter(pk__in=tied).update(ties=ties, tied_by=run)
                NamedGraph.objects.filter(pk=graph.pk).update(size=size)
                SparqlChange.objects.filter(
                    kind=SparqlChange.Kind.SUBMISSION, owner=changed.pk if changed else 0
                ).delete()
                state.save(update_fields=["seal"])
                yield

        run.records = run.records_added = added.triples if added else 0
        run.records_withdrawn = withdrawn.triples if withdrawn else 0
        with generation.sealing(state):
            publish(run, publishing())


def _stage_literals(
    attempt: Attempt,
    graph: NamedGraph,
    translator: Translator,
    added: Submission | None,
    withdrawn: Submission | None,
) -> tuple[dict[str, str], list[int]]:
    """Gives the ties that hold now, and the submissions that this run applies them to."""
    discard_unpublished(attempt)
    staging = Staging(attempt, graph, translator)
    outdated = [
        each for each in graph.submissions.standing() if each.ties != staging.ties and each != withdrawn
    ]
    for submission in filter(None, [*outdated, withdrawn]):
        staging.remove(submission)
    tied = [*reversed(outdated), *([added] if added else [])]
    for submission in tied:
        staging.add(submission)
    staging.finish()
    resolve_staged(attempt)
    return staging.ties, [each.pk for each in tied]
