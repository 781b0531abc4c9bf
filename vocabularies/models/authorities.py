import re

from django.db import models
from django.urls import reverse

from kgportal.models.jobs import Job, JobStatus
from kgportal.outbound import keys
from vocabularies.models.concepts import Vocabulary


class Authority(Job):
    """The Reconciliation service that stands for a vocabulary, and the job that asks it."""

    vocabulary = models.OneToOneField(Vocabulary, models.CASCADE, related_name="authority")
    url = models.TextField()
    type = models.TextField(blank=True, help_text="The service's id for the type of entity to look among.")
    trusted = models.BooleanField(default=False, help_text="It may name a private host.")
    manifest = models.JSONField(null=True, blank=True, help_text="None until the service has answered.")
    # Until there is a question, there is nothing to do.
    status = models.CharField(max_length=10, choices=JobStatus, default=JobStatus.SKIPPED, db_index=True)

    class Meta:
        verbose_name = "authority look-up"

    def __str__(self) -> str:
        return f"Asking the service of {self.vocabulary.code}"

    def get_absolute_url(self) -> str:
        return reverse("authorities:service", args=[self.vocabulary.code])

    @property
    def shown_url(self) -> str:
        """Without its keys. That of another kgportal is in the path."""
        return re.sub(r"(?<=/key/)[^/?]+", keys.MASK, keys.mask(self.url))


class Answer(models.Model):
    """What a service offers for a text, or the wish to know."""

    authority = models.ForeignKey(Authority, models.CASCADE, related_name="answers")
    text = models.TextField()
    offers = models.JSONField(
        default=list, help_text="Each one's `uri`, `score` and `match`, the best first."
    )
    answered = models.DateTimeField(null=True, blank=True, db_index=True)
    due = models.DateTimeField(null=True, blank=True, db_index=True, help_text="When to ask, or ask again.")
    failures = models.PositiveIntegerField(default=0, help_text="Since it was last answered.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["text", "authority"], name="one_answer_per_text")]

    def __str__(self) -> str:
        return self.text
