"""Runs of the pipeline, and their steps."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from exchange.models.exports import Export
from ingest.models.runs import Run
from kgportal.models.jobs import ACTIVE, Job, JobStatus
from kgportal.wording import counted


class PipelineRun(models.Model):
    """A selection of the pipeline's steps. Its status follows from theirs."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created = models.DateTimeField(auto_now_add=True)
    selection = models.JSONField(default=dict, blank=True)
    force = models.BooleanField(default=False, help_text="Whether unchanged steps run too.")
    command = models.CharField(
        max_length=300,
        blank=True,
        help_text="The host and process of the command that runs its steps, if any.",
    )

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Pipeline run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("projects:pipeline-run", args=[self.pk])

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def status(self) -> str:
        found = {step.status for step in self.steps.all()}
        if found.intersection(ACTIVE):
            return JobStatus.RUNNING if found - {JobStatus.WAITING, JobStatus.QUEUED} else JobStatus.QUEUED
        endings = (JobStatus.FAILED, JobStatus.CANCELLED)
        return next((status for status in endings if status in found), JobStatus.SUCCEEDED)


class Step(Job):
    pipeline_run = models.ForeignKey(PipelineRun, models.CASCADE, related_name="steps")
    name = models.CharField(
        max_length=220, db_index=True, help_text="Its layer, a dot, and a source or format."
    )
    needs = models.JSONField(default=list, blank=True, help_text="The steps of its run that it waits for.")
    result = models.JSONField(default=dict, blank=True, help_text="What later steps take from it.")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    export = models.ForeignKey(Export, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def layer(self) -> str:
        return self.name.partition(".")[0]

    @property
    def subject(self) -> str:
        return self.name.partition(".")[2]

    @property
    def waiting_edges(self) -> int:
        """Of its run. It is not part of `message`, since a later step may bring the edges' ends."""
        return self.run.waiting_edges if self.run and self.status == JobStatus.SUCCEEDED else 0

    @property
    def report(self) -> str:
        count = self.waiting_edges
        return f"{self.message}, {counted(count, 'edge')} waiting" if count else self.message
