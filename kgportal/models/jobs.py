"""What the table of every kind of job has, and leases. See `kgportal.jobs`."""

from typing import ClassVar

from django.db import models


class JobStatus(models.TextChoices):
    WAITING = "waiting", "waiting for other steps"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    SKIPPED = "skipped", "skipped, since nothing changed"
    FAILED = "failed"
    BLOCKED = "blocked", "not run, since a step before it failed"
    CANCELLED = "cancelled"


ACTIVE = (JobStatus.WAITING, JobStatus.QUEUED, JobStatus.RUNNING)
DONE = (JobStatus.SUCCEEDED, JobStatus.SKIPPED)


class Held(models.Model):
    """A row that one worker holds for as long as it renews the heartbeat."""

    worker = models.CharField(max_length=300, blank=True, help_text="The host and process that has it.")
    heartbeat = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True


class BaseJob(Held):
    """A job that has text fields of its own for what it is doing, and for why it ended."""

    PROGRESS_FIELD: ClassVar[str]
    OUTCOME_FIELD: ClassVar[str]

    status = models.CharField(max_length=10, choices=JobStatus, default=JobStatus.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0, help_text="Only the latest attempt may write.")
    started = models.DateTimeField(null=True, blank=True)
    finished = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def progress(self) -> str:
        return (getattr(self, self.PROGRESS_FIELD) or "Waiting for a worker") if self.active else ""


class Job(BaseJob):
    PROGRESS_FIELD = OUTCOME_FIELD = "message"

    message = models.TextField(blank=True, help_text="What it is doing, what it did, or why it failed.")

    class Meta:
        abstract = True

    @property
    def error(self) -> str:
        return self.message if self.status == JobStatus.FAILED else ""


class Lease(Held):
    """The right to do something that only one process should do at a time."""

    name = models.CharField(max_length=20, primary_key=True)
    token = models.UUIDField(null=True, blank=True, help_text="New each time it is taken. Null while free.")

    def __str__(self) -> str:
        return self.name
