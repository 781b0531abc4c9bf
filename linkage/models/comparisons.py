"""What comparing records has found. All but `Succession` is derived, and can be worked out again."""

from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef

from ingest.models import Distinction, Membership, NodeOverride
from kgportal.models.jobs import Job
from mappings.models import Decision

LIKELY = 0.5


class Comparison(Job):
    """Comparing records, for duplicates or for successors. The row is used again."""

    topic = models.CharField(max_length=20, unique=True)
    basis = models.CharField(max_length=32, blank=True, help_text="A digest of what its findings rest on.")
    tried = models.CharField(max_length=32, blank=True, help_text="The basis of its latest attempt.")
    parts = models.JSONField(default=dict, help_text="What it knows of each part that it compares alone.")

    def __str__(self) -> str:
        return f"Looking for {self.topic}"


class DuplicateGroupQuerySet(models.QuerySet["DuplicateGroup"]):
    def likely(self) -> Self:
        return self.filter(confidence__gte=LIKELY)

    def undecided(self) -> Self:
        """Without those that a decision has settled since they were found."""
        hidden = NodeOverride.objects.filter(aspect=NodeOverride.Aspect.HIDDEN).values("node")
        rivals = GroupMember.objects.filter(group=OuterRef(OuterRef("group")), node=OuterRef("second"))
        told_apart = Distinction.objects.filter(Exists(rivals), first=OuterRef("node"))
        # Apart, so that each starts from the decisions and not from all members.
        merged, out_of_sight, told = (
            GroupMember.objects.filter(node__in=ids).values("group")
            for ids in (Membership.objects.values("node"), hidden, Distinction.objects.values("first"))
        )
        return self.exclude(key__in=merged.union(out_of_sight, told.filter(Exists(told_apart)), all=True))


class DuplicateGroup(models.Model):
    key = models.CharField(max_length=32, primary_key=True, help_text="A digest of its ids.")
    type = models.CharField(max_length=200, help_text="The top type of its records.")
    ids = models.JSONField()
    name = models.TextField(help_text="Of its first record.")
    confidence = models.FloatField(help_text="The probability that its records are one thing.")
    gain = models.FloatField(help_text="How much an answer would teach the model.")
    reasons = models.JSONField()
    digest = models.BigIntegerField(help_text="Of all the above, to tell whether a comparison changes it.")
    found = models.DateTimeField()

    objects = DuplicateGroupQuerySet.as_manager()

    class Meta:
        ordering = ["-confidence", "key"]
        indexes = [models.Index(fields=["-confidence", "key"], name="duplicates_in_order")]

    def __str__(self) -> str:
        return self.name


class GroupMember(models.Model):
    """Finds the group of a record. It stays while the group's row is replaced."""

    group = models.ForeignKey(DuplicateGroup, models.DO_NOTHING, related_name="members")
    node = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["node"], name="group_member_by_node")]

    def __str__(self) -> str:
        return self.node


class Departure(models.Model):
    """An id on which decisions stand and that no source states any more, with what it may have become."""

    node = models.TextField(primary_key=True)
    name = models.TextField()
    source = models.CharField(max_length=200)
    run = models.BigIntegerField(help_text="The source's published run when it was compared.")
    last = models.JSONField(help_text="Its last known values, by property.")
    candidates = models.JSONField(help_text="Each an id, a probability and reasons; the likeliest first.")

    def __str__(self) -> str:
        return self.node


class Succession(models.Model):
    """A curator's decision on what a dropped id has become."""

    node = models.TextField(primary_key=True)
    successor = models.TextField(blank=True, help_text="Empty if it has none.")
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.node} → {self.successor}"
