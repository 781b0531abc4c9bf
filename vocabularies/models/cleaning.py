from django.db import models

from kgportal.models.jobs import Job
from vocabularies.models.concepts import Vocabulary


class Survey(Job):
    """Going through a vocabulary, for its problems, for parents or for matches. The row is used again."""

    vocabulary = models.ForeignKey(Vocabulary, models.CASCADE, related_name="+")
    topic = models.CharField(max_length=20)
    other = models.CharField(
        max_length=100, blank=True, help_text="The code of a vocabulary to compare with."
    )
    basis = models.CharField(max_length=32, blank=True, help_text="A digest of what its findings rest on.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vocabulary", "topic", "other"], name="one_survey")]

    def __str__(self) -> str:
        return f"Looking for {self.topic} in {self.vocabulary.code}"


class StoredFinding(models.Model):
    """What a survey found, with the fix that it proposes. They are stored in the order of listing."""

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="findings")
    key = models.TextField(help_text="The same whenever the same thing is found.")
    kind = models.CharField(max_length=20)
    label = models.TextField(help_text="Of the first concept.")
    concepts = models.JSONField()
    fix = models.JSONField()
    reason = models.TextField()
    confidence = models.FloatField()

    def __str__(self) -> str:
        return f"{self.label}: {self.reason}"


class Dismissal(models.Model):
    """A curator's decision to leave a finding as it is."""

    key = models.CharField(max_length=32, primary_key=True)
    about = models.TextField(help_text="The finding, in words.")

    def __str__(self) -> str:
        return self.about


class Alignment(models.Model):
    """A SKOS match between concepts of two vocabularies. It is part of neither, so it outlasts versions."""

    first = models.TextField(db_index=True, help_text="The URI that sorts first.")
    second = models.TextField(db_index=True)
    relation = models.CharField(max_length=20, help_text="From the first to the second, such as broadMatch.")

    def __str__(self) -> str:
        return f"{self.first} {self.relation} {self.second}"
