"""Unsaved work in the wizard."""

import json
from typing import Any

from django.conf import settings
from django.db import models

from ingest.models import Source


class Draft(models.Model):
    """One curator's unsaved work on a source. Nothing but the wizard reads it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="drafts")
    source = models.ForeignKey(Source, models.SET_NULL, null=True, blank=True, related_name="drafts")
    name = models.CharField(max_length=200)
    # Not JSONFields: PostgreSQL's would lose the order of the entries.
    text = models.TextField(default="{}", help_text="The definition, as JSON. It need not be valid.")
    base = models.TextField(default="{}", help_text="The source's definition when the draft began.")
    additions = models.JSONField(default=dict, help_text="What saving will add to the schema.")
    proposed = models.BooleanField(default=True, help_text="Whether the mapping is still the wizard's own.")
    remarks = models.JSONField(default=list, blank=True, help_text="What a conversion had to say.")
    landing = models.JSONField(null=True, blank=True, help_text="The files that previews read.")
    profile = models.JSONField(null=True, blank=True, help_text="Of their columns, as they are now read.")
    revision = models.PositiveIntegerField(default=0, help_text="Tells a form from an outdated tab.")
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-updated"]
        constraints = [models.UniqueConstraint(fields=["user", "source"], name="one_draft_per_editor")]

    def __str__(self) -> str:
        return self.definition.get("title") or self.name

    @property
    def orphaned(self) -> bool:
        """Whether it began as an edit of a source that has since been deleted."""
        return self.source_id is None and self.base != "{}"

    @property
    def definition(self) -> dict[str, Any]:
        return json.loads(self.text)

    @definition.setter
    def definition(self, definition: dict[str, Any]) -> None:
        self.text = json.dumps(definition, ensure_ascii=False)
