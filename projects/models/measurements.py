"""The dashboard's figures over time."""

from django.db import models
from django.utils import timezone


class Measurement(models.Model):
    """The coverage and the backlog at a moment when they had changed."""

    time = models.DateTimeField(default=timezone.now)
    backlog = models.PositiveIntegerField(help_text="Candidates in use, and values that link to nothing.")
    coverage = models.JSONField(help_text="Matched values and all values, by the id of their source.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.time.isoformat(timespec="seconds")
