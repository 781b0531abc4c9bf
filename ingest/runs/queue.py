"""Starting, claiming and cancelling runs. A source has at most one that runs and one that waits."""

import logging
from functools import partial

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from ingest.liveness import is_gone, is_silent
from ingest.models import Run, Source
from ingest.runs.attempts import this_worker
from ingest.signals import run_ended
from kgportal.errors import ConflictError
from kgportal.models import Project, User

logger = logging.getLogger(__name__)

Status = Run.Status
MOST_ATTEMPTS = 3


def enqueue(user: User | None, source: Source) -> Run:
    """The source's waiting run, made if there is none. Nobody is told of it yet."""
    with Project.lock():
        return source.runs.get_or_create(status=Status.QUEUED, defaults={"user": user})[0]


def start(user: User | None, source: Source) -> Run:
    """Have a worker run a source."""
    run = enqueue(user, source)
    transaction.on_commit(partial(dispatch, run))
    return run


def dispatch(run: Run) -> None:
    task = import_string(run.behaviour.task)
    try:
        task.apply_async([run.pk], retry=False)
    except Exception:  # Each transport has errors of its own. The sweep sends the run again.
        logger.exception("%s could not be sent to the broker.", run)
        run.doing = "The broker cannot be reached. The run starts once it can."
        Run.objects.filter(pk=run.pk, status=Status.QUEUED).update(doing=run.doing)


def claim(run_id: int) -> Run | None:
    """Take a waiting run; None if it is no longer waiting, or it is not its turn."""
    with Project.lock():
        run = Run.objects.select_for_update().filter(pk=run_id, status=Status.QUEUED).first()
        if run is None or run.dataset.runs.filter(status=Status.RUNNING).exists():
            return None
        if run.dataset.runs.filter(status=Status.QUEUED, pk__lt=run.pk).exists():
            return None
        now = timezone.now()
        run.dataset.runs.filter(status=Status.HELD).update(
            status=Status.CANCELLED,
            error=f"Run {run.pk} took its place before anyone confirmed it.",
            finished=now,
        )
        run.status, run.attempt, run.worker = Status.RUNNING, run.attempt + 1, this_worker()
        run.started = run.heartbeat = now
        run.previous, run.doing = run.dataset.published, "Starting"
        run.save()
        return run


def cancel(user: User | None, run: Run) -> None:
    """Stop a run that waits, runs or is held. The graph stays as it is."""
    reason = f"Cancelled by {user.username}." if user else "Cancelled."
    stoppable = Run.objects.filter(pk=run.pk, status__in=[*Run.ACTIVE, Status.HELD])
    stopped = stoppable.update(status=Status.CANCELLED, error=reason, doing="", finished=timezone.now())
    run.refresh_from_db()
    if not stopped:
        raise ConflictError(f"{run} cannot be cancelled: it has ended as {run.status}.")


def recover() -> None:
    """Queue again the runs whose worker has gone, or fail them."""
    for run in Run.objects.filter(status=Status.RUNNING):
        if _abandoned(run):
            release(run)


def sweep() -> None:
    """See that every run that should start does, whatever the broker has lost."""
    recover()
    busy = Run.objects.filter(status=Status.RUNNING).values("dataset")
    for run in Run.objects.filter(status=Status.QUEUED).exclude(dataset__in=busy).order_by("id"):
        dispatch(run)


def _abandoned(run: Run) -> bool:
    return is_gone(run.worker) or is_silent(run.heartbeat)


def release(run: Run) -> None:
    """Take a run from a worker that has gone, unless it has shown life since `run` was read."""
    with Project.lock():
        same = Run.objects.filter(pk=run.pk, status=Status.RUNNING, heartbeat=run.heartbeat)
        replaced = not run.behaviour.in_line and run.dataset.runs.filter(status=Status.QUEUED).exists()
        if run.attempt < MOST_ATTEMPTS and not replaced:
            same.update(status=Status.QUEUED, doing="Its worker stopped. Waiting for another.")
            return
        times = f" each of {run.attempt} times" if run.attempt > 1 else ""
        error = f"Its worker stopped before the end{times}; it may have been killed or run out of memory."
        if same.update(status=Status.FAILED, error=error, doing="", finished=timezone.now()):
            run.refresh_from_db()
            transaction.on_commit(partial(run_ended.send_robust, Run, run=run))
