"""What the review queue stores about candidates and waiting values."""

from django.db import models

from mappings.models.history import Decision
from mappings.models.terms import Term
from vocabularies.models import Concept, Vocabulary


class Candidate(Concept):
    """The name under which Django admin lists the concepts that await review."""

    class Meta:
        proxy = True


class Assessment(models.Model):
    """What the queue filters and sorts a candidate or a waiting term by. Derived; no decision rests on it."""

    concept = models.OneToOneField(Concept, models.CASCADE, null=True, blank=True, db_constraint=False)
    term = models.OneToOneField(Term, models.CASCADE, null=True, blank=True, db_constraint=False)
    score = models.FloatField(help_text="Of its best suggestion, or 0.")
    suggestion = models.TextField(blank=True, help_text="That suggestion's label.")
    exact = models.BooleanField(help_text="It is the label of one concept in another vocabulary.")
    cluster = models.TextField(blank=True, db_index=True, help_text="What it shares with its variants.")
    assessed = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.suggestion} ({self.score})"


class Nomination(models.Model):
    """A value to propose to the owner of a closed vocabulary."""

    vocabulary = models.ForeignKey(Vocabulary, models.CASCADE, related_name="nominations")
    value = models.TextField()
    key = models.TextField()
    note = models.TextField(blank=True)
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["vocabulary__code", "key"]
        constraints = [models.UniqueConstraint(fields=["key", "vocabulary"], name="nominated_once")]

    def __str__(self) -> str:
        return self.value
