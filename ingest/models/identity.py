"""What is known of ids besides their merges."""

from django.db import models

from mappings.models import Decision


class Distinction(models.Model):
    """A curator's decision that two ids are not the same thing. No merge joins them, even through others."""

    first = models.TextField(help_text="The lower id.")
    second = models.TextField()
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        indexes = [
            models.Index(fields=["first"], name="distinction_by_first"),
            models.Index(fields=["second"], name="distinction_by_second"),
        ]

    def __str__(self) -> str:
        return f"{self.first} is not {self.second}"


class FormerId(models.Model):
    """An id that was part of a merged record until its source dropped it. See ingest.graph.former_ids."""

    node = models.TextField(primary_key=True)
    kept_by = models.TextField(help_text="An id of that record which a source still stated then.")

    def __str__(self) -> str:
        return f"{self.node} → {self.kept_by}"
