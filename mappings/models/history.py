"""Every decision and table edit, with what it found and what it left."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone


class DecisionQuerySet(models.QuerySet["Decision"]):
    def standing(self) -> "DecisionQuerySet":
        """Those that still have effect: neither undone, nor the undoing of another."""
        return self.filter(undoes=None, undone_by=None)


class Decision(models.Model):
    uuid = models.UUIDField(default=uuid4, unique=True, help_text="Names it across portals.")
    action = models.CharField(max_length=30)
    summary = models.TextField()
    note = models.TextField(blank=True, help_text="Why it was taken.")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="decisions"
    )
    author = models.CharField(max_length=150, blank=True, help_text="Outlasts the account.")
    created = models.DateTimeField(default=timezone.now)
    undoes = models.OneToOneField("self", models.PROTECT, null=True, blank=True, related_name="undone_by")

    objects = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.summary

    @property
    def undone(self) -> bool:
        return hasattr(self, "undone_by")


class Change(models.Model):
    """One thing that a decision changed. Subject and states use names and URIs, never database ids."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="changes")
    kind = models.CharField(max_length=30)
    subject = models.TextField(db_index=True)
    before = models.JSONField(null=True, blank=True)
    after = models.JSONField(null=True, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"
