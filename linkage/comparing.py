"""Keeping what is found by comparing records current: in the request if that is quick, else by a worker.

No run or decision waits for it. The sweep starts it once they have paused, and so does a page that needs it.
"""

import threading
import time
from abc import ABC, abstractmethod
from datetime import timedelta
from typing import ClassVar

from django.db import connection
from django.db.models import Max
from django.utils import timezone
from django.utils.module_loading import import_string

from curation.sheet.answers import digest
from ingest.graph.index.upkeep import catch_up
from ingest.graph.stamps import is_current, present_stamp
from ingest.graph.stored import StoredGraph
from ingest.models import Run
from kgportal import __version__
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import RUN_JOB, JobKind
from kgportal.models.jobs import JobStatus
from linkage.models import Comparison
from mappings.models import Decision, NodeType
from mappings.suggestions.model_status import has_worker
from vocabularies.models import Vocabulary

QUICK = 2000
"""Any request compares so many records itself."""
WITHOUT_WORKER = 20_000
"""With no worker, a request waits for so many. More are compared in a thread of its process."""
PATIENCE = 5
"""Seconds that a request waits for the index, and for another process that is comparing few records."""
QUIET = timedelta(minutes=2)
"""The sweep lets a string of decisions end before it has a large graph compared again."""
GIVES_WAY = 2
"""How many times a large comparison starts over for the sake of runs."""

_TOPICS = {
    "duplicates": "linkage.duplicates.search.Duplicates",
    "successors": "linkage.successors.search.Successors",
}


class Topic(ABC):
    """What a comparison looks for."""

    name: ClassVar[str]

    @abstractmethod
    def find(self, claim: Claim[Comparison]) -> None:
        """Bring the stored findings up to date. Call `pause` between steps."""

    def size(self) -> int:
        """About how many records that takes."""
        return sum(StoredGraph().counts.types.values())

    def pause(self, claim: Claim[Comparison], doing: str) -> None:
        """Stop if the job was cancelled, or if a run is waiting for this worker."""
        claim.tick(doing)
        waiting = Run.objects.filter(status=JobStatus.QUEUED)
        if (
            claim.job.attempt <= GIVES_WAY
            and waiting.exists()
            and self.size() > WITHOUT_WORKER
            and has_worker()
        ):
            claim.postpone("It waits for a run.")

    def pending(self, *, needed: bool = True) -> str:
        """See that the findings are current, or will be. Gives a notice while they are not.

        Unless they are `needed`, it leaves all but a quick comparison to the sweep.
        """
        if not catch_up(PATIENCE if needed else 0):
            return "The latest changes are being indexed."
        basis = present_basis()
        done = Comparison.objects.filter(topic=self.name, basis=basis)
        if done.exists():
            return ""
        size, alone = self.size(), not has_worker()
        if size > QUICK and not needed:
            return "The latest changes have yet to be compared."
        job = self.request(basis)
        if job.pk and size <= (WITHOUT_WORKER if alone else QUICK):
            runner.run(Comparisons(), job.pk)
            deadline = time.monotonic() + PATIENCE
            while (job := Comparison.objects.get(pk=job.pk)).active and time.monotonic() < deadline:
                time.sleep(0.1)
        elif job.pk and alone and job.status == JobStatus.QUEUED:
            threading.Thread(target=_run_apart, args=[job.pk], daemon=True).start()
        if done.exists():
            return ""
        if job.error and needed:
            raise PortalError(f"{job} failed: {job.error}")
        return f"{job}. {job.message or 'That is under way'}".rstrip(".") + "."

    def request(self, basis: str) -> Comparison:
        job = runner.request(Comparison, topic=self.name)
        if job.error and job.tried != basis:
            runner.restart(job)
        return job


def present_basis() -> str:
    """It differs whenever the findings may: after any run, decision, import or change of the schema."""
    return digest(
        __version__,
        sorted(
            (name, sorted(part.items())) for name, part in present_stamp().items() if isinstance(part, dict)
        ),
        Decision.objects.aggregate(Max("pk")),
        list(NodeType.objects.values_list("name", "identified_by")),
        list(Vocabulary.objects.order_by("pk").values_list("pk", "revision", "checksum")),
        size=16,
    )


def compare_if_due() -> None:
    """For the sweep. It only reads, unless something has changed and all else is done."""
    basis = present_basis()
    settled = Comparison.objects.filter(tried=basis).values_list("topic", flat=True)
    if not (due := _TOPICS.keys() - set(settled)):
        return
    if not is_current() or Run.objects.filter(status__in=(JobStatus.QUEUED, JobStatus.RUNNING)).exists():
        return
    deciding = Decision.objects.filter(created__gt=timezone.now() - QUIET).exists()
    for name in sorted(due):
        topic: Topic = import_string(_TOPICS[name])()
        if (size := topic.size()) and not (deciding and size > WITHOUT_WORKER):
            topic.request(basis)


def _run_apart(pk: int) -> None:
    try:
        runner.run(Comparisons(), pk)
    finally:
        connection.close()


class Comparisons(JobKind[Comparison]):
    model = Comparison
    attempts = GIVES_WAY + 1

    def task_for(self, job: Comparison) -> str | None:
        return RUN_JOB if has_worker() else None

    def perform(self, claim: Claim[Comparison]) -> None:
        # Read first, so that a change meanwhile leaves the findings out of date. Half-written ones have no
        # basis, or a rollback could return to it.
        claim.save(tried=(basis := present_basis()), basis="")
        catch_up()
        import_string(_TOPICS[claim.job.topic])().find(claim)
        claim.save(basis=basis)
