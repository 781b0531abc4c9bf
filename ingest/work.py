"""Claiming and carrying out an export or a step, so that none stays "running" when its worker is gone."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from ingest.liveness import beating, is_gone, is_silent
from ingest.runs.attempts import explain, this_worker
from kgportal.cancellation import cancellable
from kgportal.models.work import Work, WorkStatus

logger = logging.getLogger(__name__)

W = TypeVar("W", bound=Work)

BEAT_SECONDS = 2
ABANDONED = "Its worker stopped before the end; it may have been killed or run out of memory."


class StoppedError(Exception):
    """The work was cancelled, or given up for dead."""


class Hold:
    """A worker's hold. Its thread does the writing, since the work may be inside a read-only snapshot."""

    def __init__(self, work: Work) -> None:
        self.work, self.doing, self.stopped = work, "", False

    def tick(self, doing: str) -> None:
        if self.stopped:
            raise StoppedError
        self.doing = doing

    def end(self, status: str, message: str, **values: Any) -> bool:
        """False if the work is no longer this worker's."""
        return bool(self._own().update(status=status, message=message, finished=timezone.now(), **values))

    def beat(self) -> None:
        self.stopped = not self._own().update(heartbeat=timezone.now(), message=self.doing)

    def _own(self) -> QuerySet[Any]:
        return type(self.work)._default_manager.filter(pk=self.work.pk, status=WorkStatus.RUNNING)


def carry_out(model: type[W], pk: int, action: Callable[[W, Hold], None]) -> W | None:
    """The work as it ended. None if it was not queued, so a task delivered twice is harmless."""
    now, rows = timezone.now(), model._default_manager.filter(pk=pk)
    claim = {"worker": this_worker(), "started": now, "heartbeat": now, "message": ""}
    if not rows.filter(status=WorkStatus.QUEUED).update(status=WorkStatus.RUNNING, **claim):
        return None
    work = rows.get()
    hold = Hold(work)
    try:
        with beating(hold.beat, BEAT_SECONDS), cancellable(lambda: hold.tick(hold.doing)):
            action(work, hold)
    except StoppedError:
        hold.end(WorkStatus.CANCELLED, "Cancelled.")
    except KeyboardInterrupt:
        hold.end(WorkStatus.CANCELLED, "Interrupted.")
        raise
    except Exception as error:
        hold.end(WorkStatus.FAILED, explain(work, error))  # type: ignore[arg-type]
    return rows.first()


def fail_abandoned(model: type[Work]) -> None:
    running = model._default_manager.filter(status=WorkStatus.RUNNING)
    for pk, worker, heartbeat in running.values_list("pk", "worker", "heartbeat"):
        if is_gone(worker) or is_silent(heartbeat):
            same = running.filter(pk=pk, heartbeat=heartbeat)
            same.update(status=WorkStatus.FAILED, message=ABANDONED, finished=timezone.now())


def send(task: Any, work: Work) -> None:
    try:
        task.apply_async([work.pk], retry=False)
    except Exception:  # Each transport has errors of its own. The sweep sends it again.
        logger.exception("%s could not be sent to the broker.", work)
        queued = type(work)._default_manager.filter(pk=work.pk, status=WorkStatus.QUEUED)
        queued.update(message="The broker cannot be reached. It starts once it can.")
