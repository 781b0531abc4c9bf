"""The jobs that make a release and remake its public copy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from django.db import transaction

from ingest.graph.index.upkeep import catch_up
from ingest.graph.stored import StoredGraph
from kgportal.errors import ConflictError, PortalError
from kgportal.files import stored_files as files_below
from kgportal.jobs.cancellation import StoppedError
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from kgportal.models.jobs import ACTIVE, JobStatus
from kgportal.wording import counted
from publishing.models import PublicCopy, Release
from publishing.models.releases import FileSet
from publishing.releases import stored_files
from publishing.releases.public_copies import Privacy

if TYPE_CHECKING:
    from publishing.releases.writing import Writer

F = TypeVar("F", bound=FileSet)
TRIES = 5


class _Making(JobKind[F]):
    """Files are stored first, and then named in one transaction. `ended` deletes those that nothing names."""

    def __init__(self, tick: Callable[[str], None] = lambda doing: None) -> None:
        self.tick = tick

    @contextmanager
    def writer(self, claim: Claim[F], release: Release) -> Iterator["Writer"]:
        from publishing.releases.writing import Writer

        def report(doing: str) -> None:
            claim.tick(doing)
            self.tick(doing)

        catch_up()
        try:
            with stored_files.draft(claim.job) as draft:
                yield Writer(release, draft, report)
        except (StoppedError, KeyboardInterrupt):
            claim.end(JobStatus.CANCELLED, "Cancelled.")
            self.ended(claim.job)
            raise


class Releases(_Making[Release]):
    model = Release

    def perform(self, claim: Claim[Release]) -> None:
        release = claim.job
        with self.writer(claim, release) as writer:
            full = _checked(writer) if release.require_quality else writer.full()
            public = _public_copy(writer)
            with transaction.atomic():
                _succeed(claim, full)
                PublicCopy.objects.create(release=release, status=JobStatus.SUCCEEDED, **public)

    def ended(self, job: Release) -> None:
        stored = list(files_below(job.folder))
        if not Release.objects.filter(folder=job.folder, status__in=[JobStatus.SUCCEEDED, *ACTIVE]).exists():
            stored_files.delete(stored)
        stored_files.clear_drafts()


class PublicCopies(_Making[PublicCopy]):
    model = PublicCopy

    def perform(self, claim: Claim[PublicCopy]) -> None:
        with self.writer(claim, claim.job.release) as writer:
            _succeed(claim, _public_copy(writer))

    def ended(self, job: PublicCopy) -> None:
        # Listed first, so that the files of a later attempt are not among them.
        stored = list(files_below(f"{job.release.folder}public/"))
        job.refresh_from_db()
        if not job.active:
            stored_files.delete(name for name in stored if not name.startswith(job.folder))
        stored_files.clear_drafts()


class _OvertakenError(PortalError):
    def __init__(self) -> None:
        super().__init__("The records kept changing while their quality was checked. Try again later.")


def check_quality() -> None:
    """The index must be current."""
    from curation.quality.checks import failures

    if failed := failures():
        raise ConflictError("\n".join(["Quality checks fail.", *(each.message for each in failed)]))


def _checked(writer: "Writer") -> dict[str, Any]:
    """Write the release from a state that passes the checks, which read the index."""

    def check() -> None:
        if not StoredGraph.if_current():
            raise _OvertakenError
        check_quality()

    for _ in range(TRIES - 1):
        with suppress(_OvertakenError):
            return writer.full(check)
        catch_up()
    return writer.full(check)


def _public_copy(writer: "Writer") -> dict[str, Any]:
    from publishing.releases.released_graph import Secrets

    privacy = Privacy()
    return writer.public(Secrets(privacy.hidden_in(writer.release), privacy.private_in(writer.release)))


def _succeed(claim: Claim[F], fields: dict[str, Any]) -> None:
    counts = fields["counts"]
    outcome = f"{counted(counts['records'], 'record')} and {counted(counts['edges'], 'edge')}"
    if not claim.end(JobStatus.SUCCEEDED, outcome, **fields):
        raise StoppedError
