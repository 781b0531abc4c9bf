from django.db import models
from django.urls import reverse

from mappings.models import Mapping


class DeclaredSources(models.Manager["Source"]):
    def get_queryset(self) -> models.QuerySet["Source"]:
        return super().get_queryset().filter(submitted=False)


class Source(models.Model):
    name = models.CharField(max_length=200, unique=True)
    title = models.TextField(blank=True)
    priority = models.IntegerField(default=0, help_text="Where single values conflict, the highest wins.")
    enabled = models.BooleanField(default=True)
    schedule = models.CharField(max_length=200, blank=True, help_text="A cron line.")
    fetch = models.JSONField()
    read = models.JSONField(default=dict, blank=True)
    mapping = models.OneToOneField(Mapping, models.PROTECT, related_name="source")

    folder = models.TextField(blank=True, editable=False, help_text="What relative paths start from.")
    trusted = models.BooleanField(
        default=False, editable=False, help_text="Whether `fetch` is as the operator loaded it."
    )
    published = models.ForeignKey(
        "ingest.Run",
        models.SET_NULL,
        null=True,
        editable=False,
        related_name="+",
        help_text="The graph shows the source as this run left it.",
    )
    submitted = models.BooleanField(
        default=False,
        db_default=False,
        editable=False,
        help_text="It stands for a named graph, and takes submissions.",
    )

    with_graphs = models.Manager()
    objects = DeclaredSources()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.title or self.name

    def get_absolute_url(self) -> str:
        return reverse("projects:source", args=[self.name])
