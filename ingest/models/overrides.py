"""Curators' overrides on nodes, edges and merges. They name nodes by id, so they outlast runs."""

import builtins

from django.db import models

from mappings.models import Decision


class NodeOverride(models.Model):
    class Aspect(models.TextChoices):
        VALUE = "value", "Its value of a property is corrected"
        TYPE = "type", "Its type is picked"
        CREATED = "created", "A curator created it"
        HIDDEN = "hidden", "It is left out of the graph"
        SAME = "same", "It is one with other nodes"
        APART = "apart", "`merge_on` does not apply to it"
        DISTINCT = "distinct", "It is no duplicate of the nodes that are named like it"

    aspect = models.CharField(max_length=10, choices=Aspect)
    node = models.TextField(help_text="An id as sources state it.")
    property = models.CharField(max_length=200, blank=True)
    state = models.JSONField(help_text="See ingest.graph.overrides.")
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, blank=True, related_name="+")
    checked = models.CharField(
        max_length=16, db_default="", help_text="The runs with which a correction was last compared."
    )
    source_change = models.JSONField(
        null=True, blank=True, help_text="What its rows stated and state, if that comparison found a change."
    )

    class Meta:
        db_table = "ingest_ruling"
        indexes = [models.Index(fields=["aspect", "checked"], name="ruling_by_aspect")]
        constraints = [models.UniqueConstraint(fields=["node", "aspect", "property"], name="one_ruling")]

    def __str__(self) -> str:
        return f"{self.node}: {self.aspect} {self.property}"


class MergeOverride(models.Model):
    """A curator's decision that a shared `merge_on` value does, or does not, merge its ids."""

    type = models.CharField(max_length=200)
    property = models.CharField(max_length=200)
    value = models.TextField()
    merges = models.BooleanField()
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        db_table = "ingest_mergeruling"
        constraints = [models.UniqueConstraint(fields=["value", "type", "property"], name="one_merge_ruling")]

    def __str__(self) -> str:
        return f"{self.type}.{self.property}: {self.value}"


class EdgeOverride(models.Model):
    """The value that a curator picked among those that rows give a property of an edge.

    Without a property it is about the edge itself, and its value is `ADDED` or `REMOVED`.
    """

    ADDED, REMOVED = "added", "removed"

    start = models.TextField()
    relation = models.CharField(max_length=200)
    end = models.TextField()
    key = models.TextField(blank=True)
    property = models.CharField(max_length=200)
    value = models.TextField()
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        db_table = "ingest_edgeruling"
        indexes = [models.Index(fields=["start"], name="edge_ruling_by_start")]

    def __str__(self) -> str:
        return f"{self.start} {self.relation} {self.end}: {self.property}"

    @builtins.property
    def removes(self) -> bool:
        return not self.property and self.value == self.REMOVED
