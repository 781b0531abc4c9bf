from django.db import models

from ingest.models.datasets import Dataset


class Source(Dataset):
    """A dataset whose files the portal fetches and reads."""

    priority = models.IntegerField(default=0, help_text="Where single values conflict, the highest wins.")
    enabled = models.BooleanField(default=True)
    schedule = models.CharField(max_length=200, blank=True, help_text="A cron line.")
    fetch = models.JSONField()
    read = models.JSONField(default=dict, blank=True)
    folder = models.TextField(blank=True, editable=False, help_text="What relative paths start from.")
    trusted = models.BooleanField(
        default=False, editable=False, help_text="Whether `fetch` is as the operator loaded it."
    )
