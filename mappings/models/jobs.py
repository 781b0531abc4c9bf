"""The background work behind suggestions. Each row is used again whenever there is more to do."""

from django.db import models

from kgportal.models.jobs import Job


class Scoring(Job):
    """Scoring a long review queue. There is one row."""

    def __str__(self) -> str:
        return "Scoring the review queue"


class Embedding(Job):
    """Downloading an embedding model, and computing the vectors of labels."""

    model = models.TextField()
    machine = models.TextField(blank=True, help_text="Whose disk gets them. Empty if all share one.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "machine"], name="one_embedding_job")]

    def __str__(self) -> str:
        return f"Embedding labels with {self.model}"
