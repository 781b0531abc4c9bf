"""Publishing a staged run, and rolling a published one back. Each is one transaction."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db.models import F, OuterRef, Subquery
from django.utils import timezone

from ingest.models import Dataset, LogEntry, Run, TermCountChange
from ingest.runs import waiting_edges
from ingest.runs.candidate_log import NewEntry, never_logged, new_entries
from ingest.runs.uploads import restore_previous_upload, restore_replayed_upload
from ingest.signals import published, run_ended
from ingest.store.reading import Store
from kgportal.db import bulk
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.models import Link, Term
from mappings.resolution.refresh import refresh_candidate_matches
from mappings.resolution.terms import resolve_terms
from mappings.resolution.usage import coverage, recount_all
from vocabularies.models import Concept


def publish(run: Run, transaction: AbstractContextManager[object]) -> None:
    """`transaction` holds `Project.lock()`, and fails unless the run may be published."""
    entries = new_entries(run)
    new_candidates = never_logged(entries)
    with transaction:
        _set_published(run.dataset, run, {run: +1})
        if run.replay_of_id:
            restore_replayed_upload(run)
        bulk.insert(LogEntry, NewEntry._fields, entries)
        run.coverage = list(coverage(run.dataset.mapping.fields.filter(active=True)).values())
        run.new_candidates = new_candidates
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
        _set_published(run.dataset, run.previous, dict.fromkeys(taken_back, -1))
        run.refresh_from_db()
        return taken_back


def _set_published(dataset: Dataset, run: Run | None, signs: dict[Run, int]) -> None:
    """Move the pointer, and add to the counts, or take from them, the changes of the runs in `signs`."""
    dataset.published = run
    dataset.save(update_fields=["published"])
    for each, sign in signs.items():
        changes = each.term_count_changes.exclude(change=0)
        change = Subquery(changes.filter(term=OuterRef("pk")).values("change"))
        Term.objects.filter(id__in=changes.values("term")).update(uses=F("uses") + sign * change)
    touched = TermCountChange.objects.filter(run__in=list(signs)).values("term")
    pending = Term.objects.used().filter(id__in=touched, state=Term.State.PENDING)
    resolve_terms(list(pending.values_list("id", flat=True)))
    recount_all(Concept.objects.filter(id__in=Link.objects.filter(term__in=touched).values("concept")))
    refresh_candidate_matches()
    published.send(Dataset, dataset=dataset)
