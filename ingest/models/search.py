"""The search index's tables. ingest.graph.index derives all of them."""

from django.db import models


class IndexState(models.Model):
    stamp = models.JSONField(default=dict, help_text="What the index shows once no node is stale.")
    build = models.JSONField(
        null=True, help_text="What is left of indexing every record, if that is under way."
    )
    step = models.BigIntegerField(default=0, help_text="Rises with each write, so that only one writer wins.")
    segments = models.JSONField(default=list, help_text="The records' files. See ingest.graph.segments.")
    last_key = models.BigIntegerField(default=0, help_text="The highest that a record was ever given.")
    counts = models.JSONField(default=dict, help_text="See ingest.graph.stored.Counts.")
    edge_segments = models.JSONField(default=list, help_text="The edges' files.")
    edge_counts = models.JSONField(default=list, help_text="Relation, start type, end type and number.")
    edges_step = models.BigIntegerField(default=0, help_text="The step at which the edges were counted.")

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_index_state")]

    def __str__(self) -> str:
        return f"Step {self.step}"

    @classmethod
    def get(cls, *only: str) -> "IndexState":
        """Name the fields that are needed, if they are few: a large graph's lists of files are long."""
        states = cls.objects.only(*only) if only else cls.objects.all()
        return states.filter(pk=1).first() or cls(pk=1)


class Membership(models.Model):
    """That an id is merged into another. See ingest.graph.merges."""

    node = models.TextField(primary_key=True)
    lead = models.TextField(help_text="The record's own id.")

    class Meta:
        indexes = [models.Index(fields=["lead"], name="membership_by_lead")]

    def __str__(self) -> str:
        return f"{self.node} → {self.lead}"


class MergeKey(models.Model):
    """That an id has a `SharedValue`, which `key` names."""

    node = models.TextField()
    key = models.CharField(max_length=32, help_text="A digest of the type, the property and the value.")
    joins = models.BooleanField(default=True, db_default=True, help_text="Whether the value merges its ids.")

    class Meta:
        db_table = "ingest_bond"
        indexes = [
            models.Index(fields=["node"], name="bond_by_node"),
            models.Index(fields=["key"], name="bond_by_key"),
        ]

    def __str__(self) -> str:
        return self.node


class SharedValue(models.Model):
    """A `merge_on` value that several ids have, and whether it merges them. `MergeKey`s name the ids."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting"
        PLACEHOLDER = "placeholder", "Placeholder"
        DISMISSED = "dismissed", "Dismissed"
        CONFIRMED = "confirmed", "Merged by a curator"
        MERGED = "merged", "Merged automatically"

    JOINING = (State.CONFIRMED, State.MERGED)

    key = models.CharField(max_length=32, primary_key=True)
    type = models.CharField(max_length=200)
    property = models.CharField(max_length=200)
    value = models.TextField()
    size = models.PositiveIntegerField(help_text="How many ids have it.")
    state = models.CharField(max_length=12, choices=State)

    class Meta:
        ordering = ["-size", "key"]
        indexes = [models.Index(fields=["state", "-size", "key"], name="shared_value_in_order")]

    def __str__(self) -> str:
        return f"{self.property}: {self.value}"
