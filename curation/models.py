from collections.abc import Iterable
from hashlib import blake2b

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from kgportal.db.bulk import each_of
from kgportal.models.jobs import Job, JobStatus
from mappings.models import Decision


class Draft(models.Model):
    """What one curator has ticked and changed on one sheet."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    sheet = models.TextField()
    marks = models.JSONField(default=dict, help_text="By the row's key: see curation.sheet.drafts.")
    decision = models.ForeignKey(
        Decision,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="What these marks were applied as. They return to the sheet if it is taken back.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "sheet"], condition=models.Q(decision=None), name="one_open_draft"
            )
        ]

    def __str__(self) -> str:
        return self.sheet


class SavedView(models.Model):
    """The table of records with some filters, columns and order."""

    name = models.CharField(max_length=100, unique=True)
    query = models.TextField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('curation:records')}?{self.query}"


class CompletenessMeasurement(models.Model):
    """Completeness at a moment when it had changed."""

    time = models.DateTimeField(default=timezone.now)
    figures = models.JSONField(
        help_text="Values there and asked for, by `all`, `type/NAME` or `source/NAME`."
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.time.isoformat(timespec="seconds")


class LinkCheck(Job):
    """The one job that looks for dead links, and its schedule."""

    status = models.CharField(max_length=10, choices=JobStatus, default=JobStatus.SKIPPED, db_index=True)
    schedule = models.TextField(blank=True, help_text="A cron line.")
    next_check = models.DateTimeField(null=True, blank=True)
    began = models.DateTimeField(null=True, blank=True, help_text="When the latest check was asked for.")
    held = models.JSONField(default=dict, help_text="Until when hosts have asked to be left alone.")

    def __str__(self) -> str:
        return "The check of links"


class CheckedLinkQuerySet(models.QuerySet["CheckedLink"]):
    def dead(self) -> "CheckedLinkQuerySet":
        return self.filter(state=CheckedLink.State.DEAD)

    def dead_among(self, urls: Iterable[str]) -> set[str]:
        keys = each_of(set(map(CheckedLink.key_of, urls)))
        return set(self.dead().filter(pk__in=keys).values_list("url", flat=True))


class CheckedLink(models.Model):
    """What is known of a web address that a record has."""

    class State(models.TextChoices):
        ALIVE = "alive"
        DEAD = "dead"
        FAILING = "failing"
        UNKNOWN = "unknown"

    key = models.CharField(max_length=32, primary_key=True, help_text="An address is too long for an index.")
    url = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.UNKNOWN, db_index=True)
    problem = models.TextField(blank=True)
    failures = models.PositiveIntegerField(default=0, help_text="In a row, of the kind that may pass.")
    checked = models.DateTimeField(null=True, blank=True)
    due = models.DateTimeField(help_text="It is not requested again before this.")

    objects = CheckedLinkQuerySet.as_manager()

    def __str__(self) -> str:
        return self.url

    @staticmethod
    def key_of(url: str) -> str:
        return blake2b(url.encode(errors="replace"), digest_size=16).hexdigest()
