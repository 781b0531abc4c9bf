"""Publishing a staged run, and rolling a published one back. Each is one transaction."""

from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial

from django.db import connection
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from ingest.definitions.privacy import require_discreet
from ingest.models import Dataset, Run, TermCountChange
from ingest.runs import waiting_edges
from ingest.runs.candidate_log import NewLog
from ingest.runs.uploads import restore_previous_upload, restore_replayed_upload
from ingest.signals import published, run_ended
from ingest.store.reading import Store
from kgportal.db import bulk
from kgportal.db.giving_way import Step, ahead_of_lock
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from kgportal.threads import in_thread
from mappings.models import Link, Term
from mappings.resolution.refresh import refresh_candidate_matches
from mappings.resolution.terms import resolve_terms
from mappings.resolution.usage import changed_counts, coverage, recount, repeats
from vocabularies.models import Concept

LIKELY_DECIDED = 5000
"""So many of the most used terms are counted under the project's lock, since curators may be at them."""


def publish(run: Run, transaction: AbstractContextManager[object]) -> None:
    """`transaction` holds `Project.lock()`, and fails unless the run may be published."""
    if _is_large(changes := run.term_count_changes.exclude(change=0)):
        logging, left = in_thread(partial(NewLog, run)), _most_used(changes)
        ahead = ahead_of_lock(partial(_counting_ahead, run, logging, left))
    else:
        logging, left, ahead = Future(), [], nullcontext(False)
        logging.set_result(NewLog(run))
    with ExitStack() as stack:
        done, log = stack.enter_context(ahead), logging.result()
        stack.enter_context(transaction)
        _add_uses(run, +1, left if done else None)
        _set_published(run.dataset, run.previous, run, [run])
        if run.replay_of_id:
            restore_replayed_upload(run)
        for step in () if done else log.saving():
            step()
        run.coverage = list(coverage(run.dataset.mapping.fields.filter(active=True)).values())
        run.new_candidates = log.new_candidates
        run.status, run.error, run.doing, run.finished = Run.Status.SUCCEEDED, "", "", timezone.now()
        run.save()


def _is_large(changes: QuerySet[TermCountChange]) -> bool:
    """Writing ahead gains nothing where any write holds the one lock, or a transaction is open already."""
    may_gain = connection.vendor == "postgresql" and not connection.in_atomic_block
    return may_gain and changes.count() > LIKELY_DECIDED


def _most_used(changes: QuerySet[TermCountChange]) -> list[int]:
    terms = Term.objects.used().filter(id__in=changes.values("term")).order_by("-uses")
    return list(terms.values_list("id", flat=True)[:LIKELY_DECIDED])


def _counting_ahead(run: Run, logging: Future[NewLog], left: list[int]) -> Iterator[Step]:
    """Most of the writing. Decisions go on meanwhile, so the concepts' counts are checked under the lock."""
    yield partial(Dataset.objects.filter(pk=run.dataset_id).update, published=run)
    changes = run.term_count_changes.exclude(change=0)
    for some in bulk.batched(sorted(set(changes.values_list("term", flat=True)).difference(left))):
        yield partial(_add_uses, run, +1, some)
    spared = set(Link.objects.filter(term__in=bulk.each_of(left)).values_list("concept", flat=True))
    for some in bulk.batched(sorted(set(_linked([run]).values_list("concept", flat=True)) - spared)):
        yield partial(recount, some)
    yield partial(repeats, spared)
    while not logging.done():
        yield partial(wait, [logging], 0.1)
    yield from logging.result().saving()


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
            _add_uses(each, -1)
        _set_published(run.dataset, taken_back[0], run.previous, taken_back)
        run.refresh_from_db()
        return taken_back


def _add_uses(run: Run, sign: int, among: list[int] | None = None) -> None:
    changes = run.term_count_changes.exclude(change=0)
    change = Subquery(changes.filter(term=OuterRef("pk")).values("change"))
    terms = changes.values_list("term", flat=True) if among is None else bulk.each_of(among)
    Term.objects.filter(id__in=terms).update(uses=F("uses") + sign * change)


def _linked(runs: list[Run]) -> QuerySet[Link]:
    return Link.objects.filter(term__in=TermCountChange.objects.filter(run__in=runs).values("term"))


def _set_published(dataset: Dataset, before: Run | None, run: Run | None, counted: list[Run]) -> None:
    """Move the pointer, once terms' uses have taken in, or given back, the changes of the `counted` runs."""
    if run:
        require_discreet(run)
    dataset.published = run
    dataset.save(update_fields=["published"])
    touched = TermCountChange.objects.filter(run__in=counted).values("term")
    pending = Term.objects.used().filter(id__in=touched, state=Term.State.PENDING)
    resolve_terms(list(pending.values_list("id", flat=True)))
    concepts = Concept.objects.filter(id__in=_linked(counted).values("concept"))
    bulk.set_numbers(Concept, "uses", changed_counts(concepts))
    refresh_candidate_matches()
    published.send(Dataset, dataset=dataset, before=before)
