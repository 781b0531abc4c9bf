"""What exports, steps and transfers share."""

from django.db import models


class WorkStatus(models.TextChoices):
    WAITING = "waiting", "waiting for other steps"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    SKIPPED = "skipped", "skipped, since nothing changed"
    FAILED = "failed"
    BLOCKED = "blocked", "not run, since a step before it failed"
    CANCELLED = "cancelled"


ACTIVE = (WorkStatus.WAITING, WorkStatus.QUEUED, WorkStatus.RUNNING)
DONE = (WorkStatus.SUCCEEDED, WorkStatus.SKIPPED)


class Work(models.Model):
    """Something that one worker claims and carries out. As with runs, the table is the truth."""

    status = models.CharField(max_length=10, choices=WorkStatus, default=WorkStatus.QUEUED, db_index=True)
    message = models.TextField(blank=True, help_text="What it is doing, what it did, or why it failed.")
    started = models.DateTimeField(null=True, blank=True)
    finished = models.DateTimeField(null=True, blank=True)
    worker = models.CharField(max_length=300, blank=True, help_text="The host and process that has it.")
    heartbeat = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def active(self) -> bool:
        return self.status in ACTIVE
