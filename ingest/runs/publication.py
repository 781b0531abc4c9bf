"""Publishing a staged run, and rolling a published one back. Each is one transaction."""

from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager

from django.utils import timezone

from ingest.definitions.privacy import require_discreet
from ingest.models import Dataset, Run, TermCountChange
from ingest.runs import waiting_edges
from ingest.runs.candidate_log import NewLog
from ingest.runs.counting_ahead import add_uses, linked, prepared
from ingest.runs.uploads import restore_previous_upload, restore_replayed_upload
from ingest.signals import published, run_ended
from ingest.store.reading import Store
from kgportal.db import bulk
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.models import Term
from mappings.resolution.refresh import refresh_candidate_matches
from mappings.resolution.terms import resolve_terms
from mappings.resolution.usage import changed_counts, coverage
from vocabularies.models import Concept


def publish(run: Run, transaction: AbstractContextManager[object], log: Future[NewLog] | None = None) -> None:
    """`transaction` holds `Project.lock()`, and fails unless the run may be published."""
    with prepared(run, log) as ready, transaction:
        add_uses(run, +1, ready.terms)
        _set_published(run.dataset, run.previous, run, [run], ready.concepts)
        if run.replay_of_id:
            restore_replayed_upload(run)
        for step in ready.log.saving() if ready.terms is None else ():
            step()
        run.coverage = list(coverage(run.dataset.mapping.fields.filter(active=True)).values())
        run.new_candidates = ready.log.new_candidates
        run.status, run.error, run.doing, run.finished = Run.Status.SUCCEEDED, "", "", timezone.now()
        run.save()


def confirm(user: User | None, run: Run) -> None:
    """Publish a run that is held."""

    def require_held() -> None:
        run.refresh_from_db()
        if run.status != Run.Status.HELD:
            raise ConflictError(f"{run} is {run.status}, not held.")

    @contextmanager
    def while_held() -> Iterator[None]:
        with Project.lock():
            Run.objects.select_for_update().get(pk=run.pk)
            require_held()
            run.confirmed_by = user.username if user else ""
            yield

    require_held()
    if not Store.kept(run):
        raise ConflictError(
            f"A part of run {run.pk} is missing or damaged. Discard it, and run the source again."
        )
    publish(run, while_held())
    run_ended.send_robust(Run, run=run)


def roll_back(user: User | None, run: Run) -> None:
    """Show the source as it was before a run, which takes back its later runs too. Decisions stay."""
    if refusal := run.behaviour.rollback_refusal:
        raise ConflictError(f"{run} {refusal}")
    with Project.lock():
        run.refresh_from_db()
        if run.standing and not Store.kept(run.previous):
            raise ConflictError(
                f"{run} cannot be rolled back: the rows of run {run.previous_id}, which came before it, "
                "have been pruned or are damaged."
            )
        restore_previous_upload(run, unpublish(user, run))
    waiting_edges.review(withdrawn=True)


def unpublish(user: User | None, run: Run) -> list[Run]:
    """Unpublish a run of any kind and those after it. Returns them."""
    with Project.lock():
        run.refresh_from_db()
        runs = run.dataset.runs
        if not run.standing:
            raise ConflictError(f"{run} is not part of the graph, so there is nothing to roll back.")
        if other := runs.filter(status__in=[Run.Status.RUNNING, Run.Status.HELD]).first():
            raise ConflictError(f"{other} builds on it and is {other.status}. Cancel that, or let it end.")
        undone = runs.filter(status=Run.Status.SUCCEEDED, rolled_back=None, pk__gte=run.pk)
        taken_back = list(undone.order_by("-id"))
        undone.update(rolled_back=timezone.now(), rolled_back_by=user.username if user else "")
        for each in taken_back:
            add_uses(each, -1)
        _set_published(run.dataset, taken_back[0], run.previous, taken_back)
        run.refresh_from_db()
        return taken_back


def _set_published(
    dataset: Dataset,
    before: Run | None,
    run: Run | None,
    counted: list[Run],
    uncounted: Collection[int] | None = None,
) -> None:
    """Move the pointer, once terms' uses have taken in, or given back, the changes of the `counted` runs.

    It counts their concepts again: all, or those that are still `uncounted`.
    """
    if run:
        require_discreet(run)
    dataset.published = run
    dataset.save(update_fields=["published"])
    touched = TermCountChange.objects.filter(run__in=counted).values("term")
    pending = Term.objects.used().filter(id__in=touched, state=Term.State.PENDING)
    resolve_terms(list(pending.values_list("id", flat=True)))
    due = linked(counted).values_list("concept", flat=True) if uncounted is None else bulk.each_of(uncounted)
    concepts = Concept.objects.filter(id__in=due)
    bulk.set_numbers(Concept, "uses", changed_counts(concepts))
    refresh_candidate_matches()
    published.send(Dataset, dataset=dataset, before=before)
