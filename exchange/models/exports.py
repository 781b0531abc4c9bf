"""Exports that the portal keeps."""

from django.conf import settings
from django.db import models

from exchange.exports.registry import FORMATS
from kgportal.models.jobs import Job


class Export(Job):
    format = models.CharField(max_length=20)
    candidates = models.BooleanField(default=True, help_text="Whether undecided candidates are included.")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created = models.DateTimeField(auto_now_add=True)
    file = models.TextField(blank=True, help_text="Its zip file in the portal's storage.")
    size = models.PositiveBigIntegerField(default=0, help_text="Of the zip file, in bytes.")
    manifest = models.JSONField(null=True, blank=True)
    state = models.CharField(max_length=32, blank=True, help_text="A digest of all that it was made from.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Export {self.pk}"

    @property
    def title(self) -> str:
        return FORMATS[self.format].title
