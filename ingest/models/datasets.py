from django.db import models
from django.urls import reverse

from mappings.models import Mapping


class Dataset(models.Model):
    """What a source and a named graph share: a mapping, runs, the rows that those store, and the run shown.

    A `Source` is a dataset with settings for fetching and reading. A named graph has one, named `graph:ID`.
    """

    name = models.CharField(max_length=200, unique=True)
    title = models.TextField(blank=True)
    mapping = models.OneToOneField(Mapping, models.PROTECT, related_name="dataset")
    published = models.ForeignKey(
        "ingest.Run",
        models.SET_NULL,
        null=True,
        editable=False,
        related_name="+",
        help_text="The graph shows the dataset as this run left it.",
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.title or self.name

    def get_absolute_url(self) -> str:
        """For a named graph, this address redirects to the graph's page."""
        return reverse("projects:source", args=[self.name])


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
