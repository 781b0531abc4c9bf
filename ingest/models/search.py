"""The search index's tables. ingest.graph.index derives all of them."""

from django.db import models


class IndexState(models.Model):
    stamp = models.JSONField(default=dict, help_text="What the index shows once no node is stale.")
    build = models.JSONField(
        null=True, help_text="What is left of indexing every record, if that is under way."
    )
    step = models.BigIntegerField(default=0, help_text="Rises with each write, so that only one writer wins.")
    counts = models.JSONField(default=dict, help_text="How many nodes have each mark of a type or a source.")
    edge_counts = models.JSONField(default=list, help_text="Relation, start type, end type and number.")
    edges_step = models.BigIntegerField(default=0, help_text="The step at which the edges were counted.")

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_index_state")]

    def __str__(self) -> str:
        return f"Step {self.step}"

    @classmethod
    def get(cls) -> "IndexState":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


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


class SearchEntry(models.Model):
    """A record, as lists show it and search finds it.

    Its migration adds the full-text index over `words` and `marks`. On SQLite that needs triggers, which a
    migration that remakes this table must create again.
    """

    node = models.TextField()
    name = models.TextField(help_text="The id, if it has no name.")
    order = models.TextField(help_text="The name's words, to sort by.")
    type = models.CharField(max_length=200)
    hidden = models.BooleanField()
    likeness = models.BigIntegerField(null=True, help_text="Nodes that share it are likely duplicates.")
    distinct = models.BooleanField(help_text="A curator found it to be no duplicate.")
    marks = models.TextField(help_text="See ingest.graph.index.tokens.")
    words = models.TextField()

    class Meta:
        db_table = "ingest_listing"
        constraints = [models.UniqueConstraint(fields=["node"], name="one_listing")]
        indexes = [
            models.Index(fields=["order", "id"], condition=models.Q(hidden=False), name="listing_by_name"),
            models.Index(fields=["likeness", "distinct"], name="listing_by_likeness"),
        ]

    def __str__(self) -> str:
        return self.name


class Conflict(models.Model):
    """Statements about a node or an edge differ, and no curator has picked."""

    node = models.TextField(help_text="The node, or the edge's start.")
    relation = models.CharField(max_length=200, blank=True, db_default="", help_text="Empty for a node.")
    end = models.TextField(blank=True, db_default="")
    key = models.TextField(blank=True, db_default="")
    property = models.CharField(max_length=200, blank=True, help_text="Empty if the types differ.")
    urgent = models.BooleanField(help_text="No rule of the schema settles it.")

    class Meta:
        ordering = ["-urgent", "node", "property", "relation", "end", "key"]
        indexes = [
            models.Index(fields=["node"], name="conflict_by_node"),
            models.Index(fields=["-urgent", "node", "property"], name="conflict_in_order"),
        ]

    def __str__(self) -> str:
        return f"{self.node}: {self.property or 'type'}"


class DuplicateGroup(models.Model):
    """Nodes that are named alike, and that no curator has told apart."""

    likeness = models.BigIntegerField(primary_key=True)
    size = models.PositiveIntegerField()

    class Meta:
        db_table = "ingest_lookalike"
        ordering = ["size", "likeness"]
        indexes = [models.Index(fields=["size", "likeness"], name="lookalike_in_order")]

    def __str__(self) -> str:
        return f"{self.size} nodes"
