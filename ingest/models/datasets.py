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
