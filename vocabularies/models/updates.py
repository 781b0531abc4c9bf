from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from kgportal.models.jobs import Job, JobStatus
from vocabularies.models.concepts import Vocabulary

_DAYS = {"daily": 1, "weekly": 7, "monthly": 30}


class Origin(Job):
    """The file or Skosmos server that a vocabulary comes from, and the job that checks it."""

    class Refresh(models.TextChoices):
        NEVER = "never", "Only on request"
        DAILY = "daily", "Every day"
        WEEKLY = "weekly", "Every week"
        MONTHLY = "monthly", "Every 30 days"

    code = models.CharField(max_length=100, unique=True)
    vocabulary = models.OneToOneField(
        Vocabulary, models.CASCADE, null=True, blank=True, help_text="None until the first import succeeds."
    )
    url = models.TextField()
    remote_id = models.TextField(
        blank=True, help_text="Its id on a Skosmos server. Empty if `url` is a file."
    )
    encoding = models.TextField(blank=True, db_default="", default="", help_text="Of a file.")
    trusted = models.BooleanField(default=False, help_text="It may name a private host.")
    refresh = models.CharField(max_length=10, choices=Refresh, default=Refresh.NEVER)
    # Until a check is asked for, there is nothing to do. The schedule counts from the heartbeat.
    status = models.CharField(max_length=10, choices=JobStatus, default=JobStatus.SKIPPED, db_index=True)
    heartbeat = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "version check"
        ordering = ["code"]

    def __str__(self) -> str:
        return self.url + self.remote_id

    def get_absolute_url(self) -> str:
        return reverse("origins:origin", args=[self.code])

    @property
    def state(self) -> str:
        return self.status if self.active else "idle"

    @property
    def next_check(self) -> datetime | None:
        """A failed check is repeated the next day. A first import is repeated only on request."""
        if self.refresh not in _DAYS or not self.vocabulary_id:
            return None
        return (self.finished or self.heartbeat) + timedelta(days=1 if self.error else _DAYS[self.refresh])


class VersionQuerySet(models.QuerySet["Version"]):
    def waiting(self) -> "VersionQuerySet":
        return self.filter(applied_at=None).defer("content")


class Version(models.Model):
    """A version that waits, or the note that it was applied."""

    vocabulary = models.ForeignKey(Vocabulary, models.CASCADE, related_name="versions")
    name = models.TextField(help_text="Of the file, or the address on the server.")
    checksum = models.CharField(max_length=32, blank=True, help_text="Of the file.")
    content = models.JSONField(null=True, blank=True, help_text="The scheme, while it waits.")
    revision = models.PositiveIntegerField(help_text="Of the vocabulary that it was compared with.")
    summary = models.TextField()
    differences = models.JSONField(help_text="By kind: each concept's `uri`, `label`, `was` and `now`.")
    new_labels = models.JSONField(help_text="By the key of each label that it brings, the concept's label.")
    warnings = models.JSONField()
    created = models.DateTimeField(default=timezone.now)
    applied_at = models.DateTimeField(null=True, blank=True)
    applied_by = models.CharField(max_length=150, blank=True)

    objects = VersionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["vocabulary"], condition=models.Q(applied_at=None), name="one_waiting_version"
            )
        ]

    def __str__(self) -> str:
        return self.name
