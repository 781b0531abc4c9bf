"""The cleaned tables of runs."""

from django.db import models
from django.utils import timezone

from ingest.models.runs import Run
from kgportal.models.jobs import Job


class Bronze(Job):
    """The cleaned table of a run's files. It is made when somebody first wants it."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    asked = models.DateTimeField(default=timezone.now)
    file = models.TextField(blank=True, help_text="Its Parquet file in the portal's storage, once made.")
    rows = models.PositiveIntegerField(default=0)
    filtered = models.PositiveIntegerField(default=0, help_text="Records that gave nothing.")
    duplicates = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name = "cleaned table"

    def __str__(self) -> str:
        return f"Cleaned table of run {self.run_id}"
