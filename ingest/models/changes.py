"""The change log, which keeps the indexes and the coverage history in step with the graph."""

from typing import Self

from django.db import models, transaction

from kgportal.db import bulk


class Consumer(models.TextChoices):
    SEARCH = "search"
    SPARQL = "sparql"
    COVERAGE = "coverage"


class GraphChangeQuerySet(models.QuerySet["GraphChange"]):
    def due(self, consumer: Consumer) -> Self:
        """What a consumer has yet to take in, the oldest first."""
        return self.filter(**{consumer.value: True}).order_by("id")

    def taken(self, consumer: Consumer, ids: list[int]) -> None:
        """Move a consumer past the changes that it read, and delete those for which no other waits."""
        own = self.filter(id__in=bulk.each_of(ids))
        with transaction.atomic():
            # Locked in order, or two consumers could wait for each other.
            if ids and list(own.select_for_update().order_by("id").values_list("id")):
                own.update(**{consumer.value: False})
                own.filter(**dict.fromkeys(Consumer.values, False)).delete()


class GraphChange(models.Model):
    """A change that some consumer has yet to take in. It is written in the transaction that makes it.

    A consumer's cursor is its column. The last id that it saw would not do: on PostgreSQL, a transaction
    with a lower id can commit later.
    """

    class Kind(models.TextChoices):
        RUN = "run"
        NODES = "nodes"
        VALUES = "values", "Only the values of nodes"
        TERMS = "terms"
        CONCEPTS = "concepts"
        DECISION = "decision"
        SUBMISSION = "submission"
        GRAPH = "graph", "Deleted graph"

    kind = models.CharField(max_length=10, choices=Kind)
    owner = models.BigIntegerField(null=True, help_text="The source, vocabulary, submission or named graph.")
    keys = models.JSONField(null=True, help_text="What changed; null if anything may have.")
    size = models.PositiveIntegerField(default=0, help_text="How many nodes it names.")
    created = models.DateTimeField(auto_now_add=True)
    search = models.BooleanField(default=False)
    sparql = models.BooleanField(default=False)
    coverage = models.BooleanField(default=False)

    objects = GraphChangeQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=models.Q(search=True), name="change_for_search"),
            models.Index(fields=["id"], condition=models.Q(sparql=True), name="change_for_sparql"),
        ]

    def __str__(self) -> str:
        return self.kind
