from datetime import timedelta

from django.db import models
from django.utils import timezone


class Process(models.Model):
    """A web server, worker or scheduler, on whichever machine. See `kgportal.monitoring.processes`."""

    class Kind(models.TextChoices):
        WEB = "web", "Web server"
        LONG = "long", "Worker for long tasks"
        QUICK = "quick", "Worker for quick tasks"
        SCHEDULER = "scheduler", "Scheduler"

    SILENCE = timedelta(seconds=90)

    kind = models.CharField(max_length=10, choices=Kind)
    host = models.CharField(max_length=300)
    pid = models.PositiveIntegerField(help_text="Of the `kgportal` command that started it.")
    version = models.CharField(max_length=50)
    started = models.DateTimeField()
    seen = models.DateTimeField()

    class Meta:
        ordering = ["host", "pid", "kind"]
        constraints = [models.UniqueConstraint(fields=["host", "pid", "kind"], name="one_row_per_process")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {self.host}"

    @property
    def alive(self) -> bool:
        return self.seen > timezone.now() - self.SILENCE
