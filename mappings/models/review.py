"""What the review queue stores about candidates and waiting values."""

from django.db import models

from mappings.models.history import Decision
from mappings.models.terms import Term
from vocabularies.models import Concept, Vocabulary


class Candidate(Concept):
    """The name under which Django admin lists the concepts that await review."""

    class Meta:
        proxy = True


class Recommendation(models.Model):
    """What the portal would do with a candidate or a waiting term, and how sure it is.

    It is left as it stands once the value is decided, and the portal then learns from it.
    """

    class Action(models.TextChoices):
        MAP = "map"
        APPROVE = "approve"
        REJECT = "reject"
        SPLIT = "split"

    concept = models.OneToOneField(Concept, models.SET_NULL, null=True, blank=True, db_constraint=False)
    term = models.OneToOneField(Term, models.CASCADE, null=True, blank=True, db_constraint=False)
    origin = models.ForeignKey(
        Term,
        models.SET_NULL,
        null=True,
        blank=True,
        db_constraint=False,
        related_name="+",
        help_text="Its most used term, which shows what became of it.",
    )
    value = models.TextField()
    property = models.TextField(help_text="The name of the property that it was meant for.")

    action = models.CharField(max_length=10, choices=Action)
    concepts = models.JSONField(default=list, blank=True, help_text="The ids of the concepts to map it to.")
    parts = models.JSONField(default=list, blank=True, help_text="The texts to split it into.")
    confidence = models.FloatField(help_text="The probability that a curator would do just that.")
    reason = models.TextField()
    family = models.TextField(blank=True, db_index=True, help_text="What it is decided together with.")

    score = models.FloatField(help_text="The confidence in its best suggestion, or 0.")
    suggestion = models.TextField(blank=True, help_text="That suggestion's label.")
    exact = models.BooleanField(help_text="It is the label of one concept in another vocabulary.")
    cluster = models.TextField(blank=True, db_index=True, help_text="What it shares with its variants.")

    evidence = models.JSONField(default=dict, help_text="Its options and their signals, to weigh them anew.")
    basis = models.CharField(max_length=40, help_text="A digest of what its concepts were ranked from.")
    assessed = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.action} {self.value}"


class Calibration(models.Model):
    """What the portal has learnt from its curators' decisions. There is one row."""

    weights = models.JSONField(default=dict, help_text="By signal. Empty until there are decisions.")
    record = models.JSONField(default=list, help_text="For each band, how many were decided, and right.")
    stamp = models.CharField(max_length=40, help_text="A digest of what the recommendations reflect.")

    def __str__(self) -> str:
        return "The calibration of confidence"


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
