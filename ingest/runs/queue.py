"""Starting and cancelling runs. A source has at most one that runs and one that waits."""

from ingest.models import Run, Source
from kgportal.errors import ConflictError
from kgportal.jobs import runner
from kgportal.models import Project, User


def enqueue(user: User | None, source: Source) -> Run:
    """The source's waiting run, made if there is none. No worker is told of it."""
    with Project.lock():
        return source.runs.get_or_create(status=Run.Status.QUEUED, defaults={"user": user})[0]


def start(user: User | None, source: Source) -> Run:
    """Have a worker run a source."""
    run = enqueue(user, source)
    runner.send(run)
    return run


def cancel(user: User | None, run: Run) -> None:
    """Stop a run that waits, runs or is held. The graph stays as it is."""
    stopped = runner.cancel(Run.objects.filter(pk=run.pk, status__in=[*Run.ACTIVE, Run.Status.HELD]), user)
    run.refresh_from_db()
    if not stopped:
        raise ConflictError(f"{run} cannot be cancelled: it has ended as {run.status}.")
