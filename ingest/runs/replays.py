"""Running a source on the files of an earlier run."""

from ingest import landing
from ingest.models import Run
from kgportal.errors import ConflictError, PortalError
from kgportal.jobs import runner
from kgportal.models import Project, User


def enqueue_replay(user: User | None, run: Run, *, original_mapping: bool = False) -> Run:
    """A waiting run that fetches nothing. It maps as the source does now, or else as `run` did."""
    if refusal := run.behaviour.replay_refusal:
        raise ConflictError(f"{run} {refusal}")
    fetched, source = run.fetched, run.source
    if fetched is None:
        raise PortalError(f"{run} did not get as far as fetching, so it has no files to replay.")
    if not landing.retain(fetched.files):
        raise PortalError(f"The files of run {run.pk} are no longer kept, so it cannot be replayed.")
    with Project.lock():
        if waiting := source.runs.filter(status=Run.Status.QUEUED).first():
            raise ConflictError(f"{waiting} of this source is waiting to start. Cancel it, or let it end.")
        return source.runs.create(
            user=user,
            replay_of=run,
            landing=run.landing,
            fetch=run.fetch,
            trusted=run.trusted,
            version=run.version if original_mapping else None,
            read=run.read if original_mapping else fetched.read | source.read,
        )


def replay(user: User | None, run: Run, *, original_mapping: bool = False) -> Run:
    """Have a worker replay a run."""
    again = enqueue_replay(user, run, original_mapping=original_mapping)
    runner.send(again)
    return again
