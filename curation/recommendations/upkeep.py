"""Keeping the recommendations current: in the request if that is quick, else by a worker if there is one."""

import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from curation.recommendations import backlog, learning, revision
from curation.recommendations.evidence import gather
from kgportal.db.bulk import each_of
from kgportal.errors import NotReadyError
from kgportal.garbage import seldom_collecting
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from kgportal.jobs.leases import LeaseHeldError, give_up, lease
from kgportal.models.jobs import ACTIVE, JobStatus
from mappings.models import Calibration, Recommendation, Scoring, Term
from mappings.suggestions.model_status import has_worker
from mappings.suggestions.ranking import learnt_weights, notice, require_model
from vocabularies.models import Concept

AT_ONCE = 1000
"""Ranking so many values takes a few seconds: a request may do that, and a task does no more in one go."""
WORKER_SECONDS = 1.5
"""How long a request gives a worker to start, before it does a slice of the work itself."""

_LEASE = "recommendations"
_DECISIONS_BEHIND = 20
_LONG_QUEUE = 20_000


class Scorings(JobKind[Scoring]):
    """A slice at a time, so that a run need not wait for a long queue to be ranked."""

    model = Scoring

    def perform(self, claim: Claim[Scoring]) -> None:
        with lease(_LEASE, claim.check):
            done = advance()
        if not done:
            claim.postpone("More values are waiting.", counts=False)

    def line(self, pk: int) -> QuerySet[Scoring]:
        return self.queued()


def keep_up(seconds: float = 8) -> str:
    """See that the recommendations are current, or will be. Gives a notice while they are not.

    If no worker takes up a long queue, this works on it for about `seconds`, so asking again is enough.
    With 0 it settles for less: it goes by spelling while the embedding model is on its way, leaves a long
    queue to a worker, and lets that queue's confidence lag a few decisions behind.
    """
    job = None if seconds else Scoring.objects.filter(status__in=ACTIVE).first()
    # Even to count such a queue would hold up the page.
    if job and Concept.objects.awaiting()[_LONG_QUEUE:].exists():
        return _notice("Not all values have been scored yet", job)
    if _stored_stamp() == backlog.stamp(hoped := backlog.basis(bool(settings.KGPORTAL_EMBEDDING_MODEL))):
        return ""
    if seconds:
        _read_ahead(hoped, unless_worker=True)
        try:
            require_model()
        except NotReadyError as error:
            return str(error)
    return _catch_up(seconds)


@seldom_collecting()
def advance() -> bool:
    """Do a slice of the work, under the lease. Says whether the recommendations are now current."""
    _read_ahead(backlog.basis(True))
    basis = backlog.basis(_meaning())
    stamp = backlog.stamp(basis)  # Read first, so that whatever happens meanwhile is seen next time.
    revision.settle(_last_learnt())
    backlog.take_in_answers()
    if _rank(basis) == AT_ONCE:
        return False
    lessons = learning.lessons()
    weights = learning.weights_from(lessons)
    if lost := revision.weigh_again(weights):
        Recommendation.objects.filter(pk__in=each_of(lost)).update(basis="")
    if any(each.exists() for each in backlog.due(basis)):
        return False
    revision.name_families()
    learnt = {"weights": weights, "record": learning.record_of(lessons), "stamp": stamp}
    Calibration.objects.update_or_create(pk=1, defaults=learnt)
    return True


def _catch_up(seconds: float) -> str:
    basis = backlog.basis(_meaning())
    if _stored_stamp() == backlog.stamp(basis):
        return ""
    due = sum(each.count() for each in backlog.due(basis))
    size = Concept.objects.count_awaiting() + Term.objects.waiting().count()
    lag = (
        f"{due:,} values have yet to be scored" if due else "The latest decisions have yet to be learnt from"
    )
    if size <= AT_ONCE or (seconds and due <= AT_ONCE and size <= 10 * AT_ONCE):
        return "" if _work_here(max(seconds, 3)) else f"{lag}."
    if not (seconds or due) and backlog.latest_decision() < _last_learnt() + _DECISIONS_BEHIND:
        return ""
    job = runner.request(Scoring, pk=1)
    if seconds and not _taken_up(job) and _work_here(seconds):
        return ""
    if not (seconds or due):
        return ""
    return _notice(lag, job)


def _notice(lag: str, job: Scoring) -> str:
    if job.error or job.message == runner.NO_BROKER:
        return f"{lag}. {job.message}"
    return f"{lag}. That is under way, the most used first."


def _read_ahead(basis: str, *, unless_worker: bool = False) -> None:
    """The model reads the values on another core, while the index is built and the first ones are ranked."""
    if settings.KGPORTAL_EMBEDDING_MODEL:
        from mappings.suggestions.catalogue import CATALOGUE

        if not (unless_worker and has_worker()):
            CATALOGUE.embeddings.read_ahead(backlog.values_due(basis, 5 * AT_ONCE))


def _meaning() -> bool:
    """Whether the embedding model takes part now."""
    with suppress(NotReadyError):
        require_model()
    return bool(settings.KGPORTAL_EMBEDDING_MODEL) and not notice()


def _stored_stamp() -> str:
    return Calibration.objects.values_list("stamp", flat=True).first() or ""


def _last_learnt() -> int:
    """The id of the latest decision that the recommendations reflect."""
    return int(_stored_stamp().partition(":")[2] or 0)


def _taken_up(job: Scoring) -> bool:
    untouched = Scoring.objects.filter(pk=job.pk, started=job.started).exclude(status=JobStatus.RUNNING)
    deadline = time.monotonic() + WORKER_SECONDS * has_worker()
    while untouched.exists():
        if job.error or job.message == runner.NO_BROKER or time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _work_here(seconds: float) -> bool:
    deadline = time.monotonic() + seconds

    def waiting() -> None:
        if time.monotonic() > deadline:
            give_up()

    with suppress(LeaseHeldError), lease(_LEASE, waiting):
        while not advance():
            waiting()
        return True
    return False


def _rank(basis: str) -> int:
    """Rank the next slice of what is due, and give its size."""
    due = backlog.next_due(basis, AT_ONCE)
    if not due:
        return 0
    started = timezone.now()  # A service that answers meanwhile makes its value due again.
    rows, subjects = [row for row, _ in due], [subject for _, subject in due]
    for row, subject, evidence in zip(rows, subjects, gather(subjects), strict=True):
        row.value, row.property = subject.value, subject.property
        # A list that was split into this candidate does not show what becomes of the candidate.
        row.origin = None if row.concept_id and subject.origin and subject.origin.rule_id else subject.origin
        row.evidence, row.assessed = vars(evidence), started
        row.basis = learning.DECIDED if subject.decided else basis
    revision.fill_in(rows, learnt_weights(), {})
    replaced = Recommendation.objects.filter(
        Q(concept__in=each_of([row.concept_id for row in rows if row.concept_id]))
        | Q(term__in=each_of([row.term_id for row in rows if row.term_id]))
    )
    kept: dict[Any, Any] = {
        (concept, term): rest
        for concept, term, *rest in replaced.values_list("concept", "term", "id", "family", "cluster")
    }
    for row in rows:
        row.pk, row.family, row.cluster = kept.get((row.concept_id, row.term_id), (None, "", ""))
    with transaction.atomic():
        replaced.delete()
        Recommendation.objects.bulk_create(rows, batch_size=500)
    return len(rows)
