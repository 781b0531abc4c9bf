"""What curators decided about single nodes. It names nodes by id, so it outlasts runs."""

from django.db import models

from mappings.models import Decision


class Ruling(models.Model):
    class Aspect(models.TextChoices):
        VALUE = "value", "Its value of a property is corrected"
        TYPE = "type", "Its type is picked"
        HIDDEN = "hidden", "It is left out of the graph"
        SAME = "same", "It is one with other nodes"
        APART = "apart", "`merge_on` does not apply to it"
        DISTINCT = "distinct", "It is no duplicate of the nodes that are named like it"

    aspect = models.CharField(max_length=10, choices=Aspect)
    node = models.TextField(help_text="An id as sources state it.")
    property = models.CharField(max_length=200, blank=True)
    state = models.JSONField(help_text="See ingest.graph.rulings.")
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["node", "aspect", "property"], name="one_ruling")]

    def __str__(self) -> str:
        return f"{self.node}: {self.aspect} {self.property}"
