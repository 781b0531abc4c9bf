"""What publishing does before it takes the project's lock, for which curators would wait.

On PostgreSQL, a large run writes most of its counts and its log then, in the same transaction.
"""

from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Count, F, Max, Model, OuterRef, Q, QuerySet, Subquery, Sum

from ingest.models import Dataset, Run, TermCountChange
from ingest.runs.candidate_log import NewLog
from ingest.store.reading import Store
from kgportal.db import bulk
from kgportal.db.giving_way import Step, ahead_of_lock
from kgportal.threads import in_thread
from mappings.models import Link, Term
from mappings.resolution.usage import recount, sharing_rows
from vocabularies.models import Concept

LIKELY_DECIDED = 2500
"""Of each kind of term that curators may be at, so many are counted under the lock, in any spelling."""


class Prepared(NamedTuple):
    log: NewLog
    terms: Collection[int] | None = None
    """Those whose uses are still to be added. None if nothing is written, not even the log."""
    concepts: Collection[int] | None = None
    """Those that are still to be counted. None for all."""


def begin_log(run: Run) -> Future[NewLog] | None:
    """For a large run whose terms are resolved: find its log on a second connection."""
    if connection.in_atomic_block or run.term_count_changes.exclude(change=0).count() <= 2 * LIKELY_DECIDED:
        return None
    return in_thread(partial(NewLog, run))


@contextmanager
def prepared(run: Run, finding: Future[NewLog] | None) -> Iterator[Prepared]:
    finding = finding or begin_log(run)
    # Nothing is gained where any write holds the one lock.
    if not finding or connection.vendor != "postgresql":
        yield Prepared(finding.result() if finding else NewLog(run))
        return
    with ThreadPoolExecutor(1) as pool:
        ahead = _Ahead(run, finding, pool)
        with ahead_of_lock(ahead.steps) as done:
            log = finding.result()
            yield Prepared(log, ahead.left, ahead.uncounted()) if done else Prepared(log)


def add_uses(run: Run, sign: int, among: Collection[int] | None = None) -> None:
    changes = run.term_count_changes.exclude(change=0)
    change = Subquery(changes.filter(term=OuterRef("pk")).values("change"))
    terms = changes.values_list("term", flat=True) if among is None else bulk.each_of(among)
    Term.objects.filter(id__in=terms).update(uses=F("uses") + sign * change)


def linked(runs: list[Run]) -> QuerySet[Link]:
    return Link.objects.filter(term__in=TermCountChange.objects.filter(run__in=runs).values("term"))


def _links() -> tuple[int, int]:
    """Their number and highest id. A changed link is a new row, and its id is higher."""
    found = Link.objects.aggregate(count=Count("pk"), last=Max("pk", default=0))
    return found["count"], found["last"]


def _other_runs(run: Run) -> object:
    others = Dataset.objects.exclude(pk=run.dataset_id).order_by("pk").values_list("pk", "published")
    return list(others), Run.objects.aggregate(Max("rolled_back"))


def _likely_decided(run: Run) -> dict[int, int]:
    """The changes of the terms that are much used in any source, head the queue, or are much matched."""
    used = Term.objects.used().order_by("-uses").values_list("key", flat=True)
    if not (keys := set(used[:LIKELY_DECIDED])):
        return {}
    changes = run.term_count_changes.exclude(change=0)
    matched = changes.filter(term__state=Term.State.MAPPED).order_by(-(F("term__uses") + F("change")))
    keys.update(
        used.filter(state__in=[Term.State.CANDIDATE, *Term.WAITING])[:LIKELY_DECIDED],
        matched.values_list("term__key", flat=True)[:LIKELY_DECIDED],
    )
    return dict(changes.filter(term__key__in=bulk.each_of(keys)).values_list("term", "change"))


class _Ahead:
    def __init__(self, run: Run, finding: Future[NewLog], pool: Executor) -> None:
        self._run, self._finding, self._pool = run, finding, pool
        self._links, self._other_runs = _links(), _other_runs(run)
        self.left = _likely_decided(run)
        """The terms that the steps skip."""
        self._spared = set[int]()
        """Their concepts, which they skip too."""
        self._alone: dict[int, int] = {}
        """The concepts that change as their one changed term does, with that change."""
        self._several = set[int]()

    def steps(self) -> Iterator[Step]:
        yield partial(Dataset.objects.filter(pk=self._run.dataset_id).update, published=self._run)
        changes = self._run.term_count_changes.order_by()
        yield from _adding(Term, dict(changes.values_list("term", "change")), self.left)
        self._sort_concepts(changes)
        # The store keeps what it finds, for when those concepts are counted, and for another try.
        groups = {terms for _, terms in sharing_rows(self._several, self.left)}
        repeats = self._pool.submit(Store.live().repeats, groups)
        yield from _adding(Concept, self._alone, self._spared)
        yield from _waiting_for(repeats)
        yield from (partial(recount, some) for some in bulk.batched(sorted(self._several - self._spared)))
        yield from _waiting_for(self._finding)
        yield from self._finding.result().saving()

    def uncounted(self) -> set[int]:
        """Under the lock: the concepts that were skipped, or whose count may be outdated by now."""
        same_runs = _other_runs(self._run) == self._other_runs
        if same_runs and _links() == self._links:
            return self._spared
        due, lost, (_, last) = self._spared | self._several, set(self._alone), self._links
        for concept, link in linked([self._run]).values_list("concept", "pk").iterator(20_000):
            # What was added to a count stays right while its term has the link that it had all along.
            if same_runs and link <= last and concept in self._alone:
                lost.discard(concept)
            else:
                due.add(concept)
        return due | lost

    def _sort_concepts(self, changes: QuerySet[TermCountChange]) -> None:
        # In one query, since an undo between two would bring back a concept that is then not spared.
        sums = changes.values_list("term__links__concept").annotate(
            Count("term"), Sum("change"), skipped=Count("term", filter=Q(term__in=bulk.each_of(self.left)))
        )
        self._alone, self._several = {}, set()
        for concept, terms, change, skipped in filter(itemgetter(0), sums.iterator(20_000)):
            if skipped:
                self._spared.add(concept)
            if skipped or terms > 1:
                self._several.add(concept)
            else:  # No row that came or went holds another of its terms.
                self._alone[concept] = change


def _adding(model: type[Model], changes: Mapping[int, int], but: Collection[int]) -> Iterator[Step]:
    for some in bulk.batched(sorted(id for id in changes.keys() - but if changes[id])):
        yield partial(bulk.set_numbers, model, "uses", {id: changes[id] for id in some}, add=True)


def _waiting_for(work: Future[Any]) -> Iterator[Step]:
    while not work.done():
        yield partial(wait, [work], 0.1)
