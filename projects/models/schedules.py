from django.db import models

from ingest.models import Source


class Schedule(models.Model):
    """When a source runs next. Each enabled source with a cron line has one."""

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="+")
    basis = models.TextField(help_text="The cron line and the time zone that gave `next_run`.")
    next_run = models.DateTimeField()

    def __str__(self) -> str:
        return self.basis
