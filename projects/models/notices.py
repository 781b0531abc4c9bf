"""Who wants to hear of a source's runs, and what they were told."""

from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from ingest.models import Run, Source


class Event(models.TextChoices):
    FAILED = "failed", "A run fails"
    HELD = "held", "A run is held for confirmation"
    CANDIDATES = "candidates", "A run brings new candidates"


class Subscription(models.Model):
    class Channel(models.TextChoices):
        EMAIL = "email", "E-mail"
        WEBHOOK = "webhook", "Webhook"

    source = models.ForeignKey(Source, models.CASCADE, related_name="subscriptions")
    channel = models.CharField(max_length=10, choices=Channel)
    address = models.CharField(max_length=500, help_text="A webhook's may be `$NAME`, for a variable.")
    events = models.JSONField()
    since = models.DateTimeField(default=timezone.now, help_text="Runs that ended earlier are not told of.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["source", "address"], name="subscribed_once")]

    def __str__(self) -> str:
        """Without a webhook's path, which often is its password."""
        return urlsplit(self.address).netloc if "://" in self.address else self.address

    @property
    def event_labels(self) -> list[str]:
        return [str(event.label) for event in Event if event in self.events]


class NoticeQuerySet(models.QuerySet["Notice"]):
    def unsent(self) -> "NoticeQuerySet":
        return self.filter(sent=None)


class Notice(models.Model):
    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="notices")
    run = models.ForeignKey(Run, models.CASCADE, related_name="notices")
    event = models.CharField(max_length=10, choices=Event)
    content = models.JSONField(help_text="What it says, as of the event.")
    attempts = models.PositiveSmallIntegerField(default=0)
    tried = models.DateTimeField(null=True, blank=True)
    sent = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True, help_text="Why the latest attempt failed.")

    objects = NoticeQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["run", "subscription", "event"], name="noticed_once")]

    def __str__(self) -> str:
        return self.content["text"]
