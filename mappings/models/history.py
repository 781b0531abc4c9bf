"""The history: every decision and table edit, with the states before and after it."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from kgportal.text import key_of


class DecisionQuerySet(models.QuerySet["Decision"]):
    def standing(self) -> "DecisionQuerySet":
        """Those in effect: neither a proposal, nor undone, nor the undoing of another."""
        return self.filter(status=Decision.Status.TAKEN, undoes=None, undone_by=None)

    def awaiting(self) -> "DecisionQuerySet":
        """The proposals that no admin has answered."""
        return self.filter(status=Decision.Status.PROPOSED)

    def mentioning(self, text: str) -> "DecisionQuerySet":
        """With the text in their summary or note, or in a subject that the summary leaves out."""
        changes = Change.objects.filter(Q(subject__icontains=text) | Q(subject__contains=key_of(text)))
        return self.filter(
            Q(summary__icontains=text) | Q(note__icontains=text) | Q(pk__in=changes.values("decision"))
        )


class Decision(models.Model):
    """One entry of the history: a decision, a proposal, or the undoing of a decision."""

    class Status(models.TextChoices):
        """All but the first are proposals, which have no effect. Approving one takes it as a new entry."""

        TAKEN = "taken"
        PROPOSED = "proposed"
        APPROVED = "approved"
        DECLINED = "declined"
        WITHDRAWN = "withdrawn"

    uuid = models.UUIDField(default=uuid4, unique=True, help_text="Names it across portals.")
    action = models.CharField(max_length=30)
    summary = models.TextField()
    note = models.TextField(blank=True, help_text="Why it was taken.")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="decisions"
    )
    author = models.CharField(max_length=150, blank=True, help_text="Outlasts the account.")
    created = models.DateTimeField(default=timezone.now)
    undoes = models.OneToOneField("self", models.PROTECT, null=True, blank=True, related_name="undone_by")
    status = models.CharField(max_length=10, choices=Status, default=Status.TAKEN, db_index=True)
    reviewer = models.CharField(max_length=150, blank=True, help_text="Who answered the proposal.")
    proposal = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="outcome", help_text="What it began as."
    )
    would_undo = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="+", help_text="If it proposes an undo."
    )

    objects = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.summary

    def get_absolute_url(self) -> str:
        return reverse("mappings:decision", args=[self.pk])

    @property
    def undone(self) -> bool:
        return hasattr(self, "undone_by")

    @property
    def proposed(self) -> bool:
        return self.status == self.Status.PROPOSED

    @property
    def stands(self) -> bool:
        return self.status == self.Status.TAKEN and not self.undoes_id and not self.undone

    @property
    def standing(self) -> str:
        """Where it stands, in a word."""
        return "undone" if self.undone else self.status


class ChangeQuerySet(models.QuerySet["Change"]):
    def standing(self) -> "ChangeQuerySet":
        return self.filter(
            decision__status=Decision.Status.TAKEN, decision__undoes=None, decision__undone_by=None
        )

    def awaiting(self) -> "ChangeQuerySet":
        return self.filter(decision__status=Decision.Status.PROPOSED)


class Change(models.Model):
    """One thing that a decision changed. Subject and states use names and URIs, never database ids."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="changes")
    kind = models.CharField(max_length=30)
    subject = models.TextField(db_index=True)
    before = models.JSONField(null=True, blank=True)
    after = models.JSONField(null=True, blank=True)

    objects = ChangeQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["kind", "decision"], name="change_by_kind")]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"


class Comment(models.Model):
    subject = models.TextField(db_index=True, help_text="What it is about: see mappings.history.comments.")
    text = models.TextField()
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text
