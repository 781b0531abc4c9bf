"""A worker's claim on a job, through which it writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, NoReturn, TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kgportal.jobs.cancellation import StoppedError
from kgportal.models import Project
from kgportal.models.jobs import BaseJob, JobStatus

J = TypeVar("J", bound=BaseJob)


def ending(model: type[BaseJob], status: str, outcome: str) -> dict[str, Any]:
    """The fields that end a job."""
    texts = {model.PROGRESS_FIELD: ""} | {model.OUTCOME_FIELD: outcome}
    return {"status": status, "finished": timezone.now(), **texts}


class Claim(Generic[J]):
    """Once the job is no longer this attempt's, the methods raise `StoppedError`: a stray worker stops."""

    def __init__(self, job: J) -> None:
        self.job = job
        self.doing = ""
        """What the next heartbeat stores as the job's progress."""
        self._lost = False

    def save(self, **values: Any) -> None:
        # In a transaction, so that the heartbeat is read from the clock after any wait for SQLite's lock.
        with transaction.atomic(savepoint=False):
            saved = self._own().update(heartbeat=timezone.now(), **values)
        if not saved:
            raise StoppedError
        for name, value in values.items():
            setattr(self.job, name, value)

    def report(self, doing: str) -> None:
        self.save(**{self.job.PROGRESS_FIELD: doing})

    def tick(self, doing: str) -> None:
        """Like `report`, but left to the next heartbeat. It suits a loop, and a read-only snapshot."""
        if self._lost:
            raise StoppedError
        self.doing = doing

    def check(self) -> None:
        if not self._own().exists():
            raise StoppedError

    @contextmanager
    def writing(self, *, lock: bool = False) -> Iterator[None]:
        """A transaction, perhaps under the project's lock, that commits only if the claim still holds."""
        with Project.lock() if lock else transaction.atomic():
            yield
            # Last, so that workers who share a job hold its row only while they commit.
            self.save()

    def postpone(self, reason: str, *, counts: bool = True) -> NoReturn:
        """Put the job back in the queue, and stop. `counts` says whether that uses up an attempt."""
        attempt = self.job.attempt if counts else self.job.attempt - 1
        self.save(status=JobStatus.QUEUED, worker="", attempt=attempt, **{self.job.PROGRESS_FIELD: reason})
        raise StoppedError from None

    def end(self, status: str, outcome: str = "", **values: Any) -> bool:
        """Gives False, instead of raising, if the claim no longer holds."""
        return bool(self._own().update(**ending(type(self.job), status, outcome), **values))

    def beat(self) -> None:
        progress = {self.job.PROGRESS_FIELD: self.doing} if self.doing else {}
        self._lost = not self._own().update(heartbeat=timezone.now(), **progress)

    def _own(self) -> QuerySet[J]:
        job = self.job
        # After a restore, the same id and attempt can come round again.
        same_attempt = {"attempt": job.attempt, "started": job.started}
        return type(job)._default_manager.filter(pk=job.pk, status=JobStatus.RUNNING, **same_attempt)
