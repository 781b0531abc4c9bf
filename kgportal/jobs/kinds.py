"""What differs between the kinds of job."""

from abc import ABC, abstractmethod
from typing import Any, Generic

from django.db.models import QuerySet
from django.utils.module_loading import import_string

from kgportal.jobs.claims import Claim, J
from kgportal.models.jobs import JobStatus

RUN_JOB = "kgportal.jobs.tasks.run_job"
RUN_LINE = "kgportal.jobs.tasks.run_line"


class JobKind(ABC, Generic[J]):
    """Most kinds need only `model` and `perform`."""

    model: type[J]
    attempts = 1
    """How many workers a job may lose before it fails."""

    @abstractmethod
    def perform(self, claim: Claim[J]) -> None:
        """Do the work. Unless it ends the job itself, returning is success and raising is failure."""

    def task_for(self, job: J) -> str | None:
        """The name of the Celery task that runs a job. None if workers are to leave it alone."""
        return RUN_JOB

    def admit(self, job: J) -> bool:
        """Whether a queued job may start now. It is asked under the project's lock, and may change `job`."""
        return True

    def may_retry(self, job: J) -> bool:
        return self.attempts > 1 and job.attempt < self.attempts

    def ended(self, job: J) -> None:
        """Called once a job has come to its end or has failed, but not if it was cancelled."""

    def queued(self) -> QuerySet[J]:
        """The jobs that the sweep sends again."""
        return self.model._default_manager.filter(status=JobStatus.QUEUED).order_by("pk")

    def line(self, pk: int) -> QuerySet[J]:
        """The queued jobs that have to take turns with this one, oldest first."""
        return self.model._default_manager.none()

    def repair(self) -> None:
        """Put right whatever else a process that died can leave behind. Write only if there is any."""


_classes: dict[str, str] = {}


def register(label: str, path: str) -> None:
    """Name a model, as `app.model`, and its `JobKind`, which is imported only when it is needed."""
    _classes[label] = path


def labels() -> list[str]:
    return list(_classes)


def kind_for(label: str) -> JobKind[Any]:
    return import_string(_classes[label])()
