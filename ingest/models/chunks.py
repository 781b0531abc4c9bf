from django.db import models

from ingest.models.runs import Run


class Chunk(models.Model):
    """A batch of a shared run that a worker has taken. Its row lasts until the source's next run."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="chunks", db_index=False)
    number = models.PositiveIntegerField(help_text="The batch's place in the source.")
    worker = models.CharField(max_length=300)
    heartbeat = models.DateTimeField()
    result = models.TextField(blank=True, help_text="Once it is stored, its `Totals` as JSON.")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_worker_per_chunk")]

    def __str__(self) -> str:
        return f"Chunk {self.number} of run {self.run_id}"
