"""Named graphs and their submissions, and what the portal knows of its SPARQL index."""

from typing import Self
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.urls import reverse

from ingest.models import Dataset, Run
from mappings.models import Term

SUCCEEDED = Run.Status.SUCCEEDED


class NamedGraph(models.Model):
    iri = models.CharField("IRI", max_length=600, unique=True)
    description = models.TextField(blank=True)
    dataset = models.OneToOneField(
        Dataset, models.PROTECT, related_name="named_graph", help_text="It has the graph's runs and fields."
    )
    resolves_literals = models.BooleanField(
        default=False,
        help_text="Literals of concept properties go through value tables and become candidates.",
    )
    shapes = models.TextField(blank=True, help_text="SHACL shapes that submissions must meet, as Turtle.")
    size = models.PositiveBigIntegerField(default=0, help_text="Distinct triples, provenance included.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["iri"]

    def __str__(self) -> str:
        return self.iri

    def get_absolute_url(self) -> str:
        return reverse("exchange:named-graph", args=[self.pk])


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def standing(self) -> Self:
        return self.filter(run__status=SUCCEEDED).exclude(withdrawal__status=SUCCEEDED)

    def as_of(self, submission: "Submission") -> Self:
        """Those that stood just after this one was loaded. A graph's runs end in the order of their ids."""
        gone = Q(withdrawal__status=SUCCEEDED, withdrawal__lt=submission.run_id)
        return self.filter(run__status=SUCCEEDED, run__lte=submission.run_id).exclude(gone)


class Submission(models.Model):
    """One file of triples. Its run's landing holds the file as it came, and as N-Triples."""

    graph = models.ForeignKey(NamedGraph, models.PROTECT, related_name="submissions")
    uuid = models.UUIDField(default=uuid4, unique=True)
    name = models.TextField()
    format = models.CharField(max_length=20)
    checksum = models.CharField(max_length=32, help_text="Of the N-Triples, which need no remote context.")
    triples = models.PositiveBigIntegerField()
    agent = models.CharField(max_length=150, help_text="The account that sent it.")
    created = models.DateTimeField(auto_now_add=True)
    run = models.OneToOneField(Run, models.PROTECT, related_name="submission")
    withdrawal = models.OneToOneField(Run, models.PROTECT, null=True, blank=True, related_name="withdraws")

    predicates = models.JSONField(default=dict, help_text="The predicates whose literals count as values.")
    staged_by = models.ForeignKey(
        Run, models.PROTECT, null=True, blank=True, related_name="+", help_text="The run that recorded those."
    )

    objects = SubmissionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Submission {self.pk}"

    @property
    def status(self) -> str:
        """Its run's, until it is `withdrawing` or `withdrawn`."""
        if self.withdrawal and self.withdrawal.active:
            return "withdrawing"
        return "withdrawn" if self.withdrawal and self.withdrawal.status == SUCCEEDED else self.run.status

    @property
    def stands(self) -> bool:
        return self.status in (SUCCEEDED, "withdrawing")


class TermLiteral(models.Model):
    """A literal in a named graph that gave a term. Several spellings may give one."""

    term = models.ForeignKey(Term, models.CASCADE, related_name="+")
    predicate = models.TextField(help_text="As N-Triples has it.")
    literal = models.TextField(help_text="As N-Triples has it.")

    def __str__(self) -> str:
        return self.literal


class CachedContext(models.Model):
    """A remote JSON-LD context."""

    url = models.CharField(max_length=600, unique=True)
    location = models.TextField(help_text="Where redirects and links led.")
    text = models.TextField()
    fetched = models.DateTimeField()

    def __str__(self) -> str:
        return self.url


class SparqlState(models.Model):
    """What the SPARQL store holds."""

    generation = models.TextField(
        blank=True, help_text="A store that lacks this mark is not the one described here."
    )
    stamp = models.JSONField(default=dict, help_text="The schema, runs and vocabularies that it shows.")
    sources_deferred = models.BooleanField(
        default=False, db_default=False, help_text="Whether the sources' graphs are left out until wanted."
    )
    sources_wanted = models.BooleanField(
        default=False, db_default=False, help_text="Whether a query has ever needed them while they were."
    )
    error = models.TextField(blank=True, help_text="Why the last update failed.")
    failed = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_sparql_state")]

    def __str__(self) -> str:
        return "SPARQL index"

    @property
    def lacks_sources(self) -> bool:
        return self.sources_deferred and self.sources_wanted

    @classmethod
    def get(cls) -> "SparqlState":
        return cls.objects.filter(pk=1).first() or cls.objects.get_or_create(pk=1)[0]
