"""Sending, running, cancelling and recovering jobs of any kind."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from kgportal.db.write_queue import limited_wait
from kgportal.errors import BusyError, PortalError
from kgportal.jobs.cancellation import StoppedError, cancellable
from kgportal.jobs.claims import Claim, J, ending
from kgportal.jobs.heartbeats import beating, is_abandoned, this_worker
from kgportal.jobs.kinds import JobKind, kind_for, labels
from kgportal.models import Project, User
from kgportal.models.jobs import ACTIVE, BaseJob, JobStatus

logger = logging.getLogger(__name__)

OUTAGE_SECONDS = 30
"""How long a failed job waits for the database to take its reason. After that it is left to the sweep."""
SPARE_BYTES = 256 << 10
FAILURE_KEPT = timedelta(minutes=10)
NO_BROKER = "The broker cannot be reached. It starts once it can."


def send_task(name: str, *arguments: object) -> bool:
    """False if the broker cannot be reached."""
    from kgportal.celery import app  # Most commands send nothing, and start sooner without Celery.

    try:
        app.send_task(name, arguments, retry=False, ignore_result=True)
    except Exception:  # Each transport has errors of its own.
        logger.exception("The task %s%s could not be sent to the broker.", name, arguments)
        return False
    return True


def send(job: BaseJob) -> None:
    """Wake a worker for a queued job, once the transaction commits. If that fails, the sweep does it."""
    label = job._meta.label_lower

    def deliver() -> None:
        task = kind_for(label).task_for(job)
        if task and not send_task(task, label, job.pk):
            setattr(job, job.PROGRESS_FIELD, NO_BROKER)
            _row(job).filter(status=JobStatus.QUEUED).update(**{job.PROGRESS_FIELD: NO_BROKER})

    transaction.on_commit(deliver)


def send_group(jobs: Sequence[BaseJob]) -> None:
    """Wake workers for committed jobs that can run side by side. If that fails, the sweep does it."""
    from celery import group

    from kgportal.celery import app

    named = ((job._meta.label_lower, job) for job in jobs)
    tasks = [app.signature(kind_for(label).task_for(job), (label, job.pk)) for label, job in named]
    try:
        if tasks:
            group(tasks, app=app).apply_async(retry=False, ignore_result=True)
    except Exception:  # Each transport has errors of its own.
        logger.exception("A group of %s tasks could not be sent to the broker.", len(tasks))


def restart(job: BaseJob, **values: Any) -> None:
    """Queue and send a job that has ended, for the kinds that reuse their rows."""
    fresh = {"attempt": 0, "worker": "", job.PROGRESS_FIELD: "", job.OUTCOME_FIELD: ""}
    restarted = _row(job).exclude(status__in=ACTIVE).update(status=JobStatus.QUEUED, **fresh | values)
    job.refresh_from_db()
    if restarted and not job.worker:
        send(job)


def request(model: type[J], /, **key: Any) -> J:
    """See that the one job with this key is under way, unless it has just failed.

    It is for pages that notice work to do, and so leaves it to the next page if the database is busy.
    """
    job = None
    with suppress(BusyError), limited_wait(1):
        recover(model)
        job, new = model._default_manager.get_or_create(**key)
        failed = job.finished if job.status == JobStatus.FAILED else None
        if new:
            send(job)
        elif not (job.active or (failed and failed > timezone.now() - FAILURE_KEPT)):
            restart(job)
    return job or model(**key)


def run(kind: JobKind[J], pk: int) -> J | None:
    """Carry out a job in this process, and give it as it then stands.

    None if it cannot be claimed, so a message that is delivered twice is harmless.
    """
    job = take(kind, pk)
    if job is None:
        return None
    claim, rows = Claim(job), _row(job)
    try:
        with beating(job, claim.beat), cancellable(claim.check):
            _perform(kind, claim)
    except StoppedError:
        claim.end(JobStatus.CANCELLED, "Cancelled.")
        return rows.first()
    except KeyboardInterrupt:
        claim.end(JobStatus.CANCELLED, "Interrupted.")
        raise
    if (job := rows.first()) and not job.active and job.status != JobStatus.CANCELLED:
        kind.ended(job)
    return job


def take(kind: JobKind[J], pk: int) -> J | None:
    """Mark a queued job as this process's. None if it is no longer queued, or may not start yet."""
    with Project.lock():
        job = kind.model._default_manager.select_for_update().filter(pk=pk, status=JobStatus.QUEUED).first()
        if job is None or not kind.admit(job):
            return None
        job.status, job.attempt, job.worker = JobStatus.RUNNING, job.attempt + 1, this_worker()
        job.started = job.heartbeat = timezone.now()
        setattr(job, job.PROGRESS_FIELD, "Starting")
        job.save()
        return job


def cancel(jobs: QuerySet[Any], user: User | None, reason: str = "") -> int:
    """End these jobs, and give their number. A worker stops at its next write or check."""
    reason = reason or (f"Cancelled by {user.username}." if user else "Cancelled.")
    return jobs.update(**ending(jobs.model, JobStatus.CANCELLED, reason))


def recover(model: type[BaseJob]) -> None:
    """Queue again, or fail, the jobs whose worker has gone. It writes only if it finds any."""
    for job in model._default_manager.filter(status=JobStatus.RUNNING):
        if is_abandoned(job):
            release(job)
    kind_for(model._meta.label_lower).repair()


def release(job: BaseJob) -> None:
    """Take a job from its worker, unless that has shown life since `job` was read."""
    kind = kind_for(job._meta.label_lower)
    with Project.lock():
        same = _row(job).filter(status=JobStatus.RUNNING, heartbeat=job.heartbeat)
        if kind.may_retry(job):
            progress = {job.PROGRESS_FIELD: "Its worker stopped. Waiting for another."}
            same.update(status=JobStatus.QUEUED, worker="", **progress)
            return
        times = f" each of {job.attempt} times" if job.attempt > 1 else ""
        reason = f"Its worker stopped before the end{times}; it may have been killed or run out of memory."
        if same.update(**ending(kind.model, JobStatus.FAILED, reason)):
            job.refresh_from_db()
            transaction.on_commit(partial(kind.ended, job))


def sweep(label: str) -> None:
    """See that every job of a kind that should start does, whatever the broker has lost."""
    kind = kind_for(label)
    recover(kind.model)
    for job in kind.queued():
        # A process that is about to run a job itself creates it with `held_here`.
        if not job.worker or is_abandoned(job):
            send(job)


def active_jobs() -> dict[str, list[BaseJob]]:
    """The jobs that are queued or running, oldest first, by the name of their kind."""
    statuses = (JobStatus.QUEUED, JobStatus.RUNNING)
    return {
        str(model._meta.verbose_name): list(model._default_manager.filter(status__in=statuses).order_by("pk"))
        for model in map(apps.get_model, labels())
    }


def explain(job: BaseJob, error: Exception) -> str:
    """Why a job failed, for its user. Leaves the connection fit to store that."""
    if isinstance(error, PortalError):
        message = str(error)
    elif isinstance(error, DatabaseError | InterfaceError | OSError):
        message = f"The portal could not read or store its data: {error}"
    else:
        logger.exception("%s failed.", job)
        message = f"An unexpected error stopped the {job._meta.verbose_name}: {type(error).__name__}: {error}"
    if not connection.in_atomic_block and connection.connection is not None and not connection.is_usable():
        connection.close()
    return message.replace("\0", "")


def _perform(kind: JobKind[J], claim: Claim[J]) -> None:
    try:
        with _spare_room():
            kind.perform(claim)
        claim.end(JobStatus.SUCCEEDED)
    except StoppedError:
        raise
    except Exception as error:
        _fail(claim, explain(claim.job, error))


@contextmanager
def _spare_room() -> Iterator[None]:
    """Hold a little of the disk, so that a job which fills the rest can still store why it failed."""
    with TemporaryFile(dir=settings.KGPORTAL_HOME, buffering=0) as spare:
        spare.write(os.urandom(SPARE_BYTES))  # Zeros take no room where files are compressed.
        yield


def _fail(claim: Claim[J], reason: str) -> None:
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            claim.end(JobStatus.FAILED, reason)
            return
        except (OperationalError, InterfaceError):
            if time.monotonic() > deadline:
                raise
            connection.close()
            time.sleep(1)


def _row(job: J) -> QuerySet[J]:
    return type(job)._default_manager.filter(pk=job.pk)
