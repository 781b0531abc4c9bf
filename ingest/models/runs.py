from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from ingest.fetchers.base import Fetched
from ingest.models.datasets import Dataset, Source
from ingest.run_kinds import RUN_KINDS, SOURCE, RunKind
from kgportal.models.jobs import BaseJob, Job
from mappings.models import MappingVersion


class Run(BaseJob):
    """One update of a dataset. This table, not the broker, knows what is to be done."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        HELD = "held"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)
    PROGRESS_FIELD, OUTCOME_FIELD = "doing", "error"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="runs")
    kind = models.CharField(max_length=20, default=SOURCE, help_text="A key of `RUN_KINDS`.")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    scheduled = models.BooleanField(default=False, help_text="Whether the source's schedule started it.")
    replay_of = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The run whose landing files it reads, instead of fetching.",
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    error = models.TextField(blank=True, help_text="Why it failed, or is held.")
    created = models.DateTimeField(auto_now_add=True)
    confirmed_by = models.CharField(max_length=150, blank=True)
    rolled_back = models.DateTimeField(null=True, blank=True)
    rolled_back_by = models.CharField(max_length=150, blank=True)
    doing = models.TextField(blank=True)

    version = models.ForeignKey(MappingVersion, models.RESTRICT, null=True, blank=True, related_name="+")
    fetch = models.JSONField(default=dict, blank=True, help_text="The source's `fetch` at the time.")
    trusted = models.BooleanField(
        default=False, db_default=False, help_text="Whether that `fetch` was as the operator loaded it."
    )
    read = models.JSONField(default=dict, blank=True, help_text="The reading options that it used.")
    landing = models.JSONField(
        null=True, blank=True, help_text="The files that it read, and the fetcher's state."
    )
    recipe = models.CharField(
        max_length=32, blank=True, help_text="A digest of all but the input that decides what a row gives."
    )
    previous = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+", help_text="The run that it follows."
    )
    same_as = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The run that read the same files in the same way, so that this one did not.",
    )

    parts = models.JSONField(
        null=True,
        blank=True,
        editable=False,
        help_text="The `StoredPart`s of the dataset after this run. Null before staging, and once pruned.",
    )

    records = models.PositiveIntegerField(default=0, help_text="Read, the rejected included.")
    rejected = models.PositiveIntegerField(default=0)
    left_out = models.PositiveIntegerField(default=0, help_text="Rows that `where` left out.")
    dropped = models.PositiveIntegerField(default=0, help_text="Values dropped from rows.")
    without_id = models.JSONField(default=dict, blank=True, help_text="How often each entry had no id.")
    waiting_edges = models.PositiveIntegerField(default=0)
    merges = models.PositiveIntegerField(
        default=0, db_default=0, help_text="The `merge_on` values by which its new rows merge with others."
    )
    waiting_merges = models.PositiveIntegerField(
        default=0, db_default=0, help_text="The source's `merge_on` values that it left for a curator."
    )
    records_added = models.PositiveIntegerField(default=0)
    records_withdrawn = models.PositiveIntegerField(default=0)
    records_changed = models.PositiveIntegerField(
        null=True, blank=True, help_text="Added rows that replace a withdrawn one, once that is known."
    )
    nodes = models.PositiveIntegerField(default=0, help_text="All that the source states after this run.")
    nodes_added = models.PositiveIntegerField(default=0)
    nodes_withdrawn = models.PositiveIntegerField(default=0)
    new_candidates = models.PositiveIntegerField(default=0)
    coverage = models.JSONField(default=list, blank=True, help_text="Of each field, when it was published.")
    columns = models.JSONField(default=list, blank=True, help_text="The input's columns, and their fill.")
    fill = models.JSONField(
        null=True, blank=True, help_text="See ingest.runs.fill. Null if release 0.1.0 read the files."
    )

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["dataset"], condition=Q(status="queued", kind=SOURCE), name="one_queued_run"
            ),
            models.UniqueConstraint(
                fields=["dataset"], condition=Q(status="running"), name="one_running_run"
            ),
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("ingest:run", args=[self.pk])

    @property
    def behaviour(self) -> RunKind:
        return RUN_KINDS[self.kind]

    @property
    def source(self) -> Source:
        """For the settings that only a source has. Raises `Source.DoesNotExist` for another kind of run."""
        return self.dataset.source

    @property
    def standing(self) -> bool:
        """Whether it is part of the graph."""
        return self.status == self.Status.SUCCEEDED and not self.rolled_back

    @property
    def reading(self) -> "Run":
        """The run that read its files."""
        return self.same_as or self

    @property
    def duration(self) -> timedelta | None:
        end = timezone.now() if self.status == self.Status.RUNNING else self.finished
        return end - self.started if self.started and end else None

    @property
    def difference(self) -> dict[str, int]:
        """How many rows are new, replace an earlier one, or are gone without replacement."""
        changed = self.records_changed or 0
        return {
            "added": self.records_added - changed,
            "changed": changed,
            "withdrawn": self.records_withdrawn - changed,
        }

    @property
    def fetched(self) -> Fetched | None:
        return None if self.landing is None else Fetched.from_json(self.landing)


class PartJob(Job):
    """Some of a large run's new rows, for any worker to make a part of. See ingest.runs.sharing."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    file = models.TextField(help_text="The packed rows, in the storage.")
    size = models.BigIntegerField(help_text="Of the packed rows.")
    notation = models.JSONField(null=True, blank=True, help_text="What a survey of the whole input found.")
    result = models.TextField(blank=True, help_text="The parts and the reports, as JSON.")

    class Meta:
        verbose_name = "part of a run"

    def __str__(self) -> str:
        return f"A part of run {self.run_id}"


class RowCounter(models.Model):
    """The highest id that a stored row has had."""

    last = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.last)
