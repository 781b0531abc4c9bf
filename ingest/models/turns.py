from django.db import models


class Turn(models.Model):
    """Who does a job that only one process should do at a time. See ingest.turns."""

    job = models.CharField(max_length=20, primary_key=True)
    holder = models.CharField(max_length=340, blank=True, help_text="The host, process and turn.")
    heartbeat = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.job
