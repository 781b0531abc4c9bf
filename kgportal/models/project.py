from collections.abc import Iterator
from contextlib import contextmanager

from django.db import models, transaction


class Project(models.Model):
    """The one project that a portal holds."""

    name = models.CharField(max_length=200, blank=True)
    base_iri = models.CharField(max_length=500, default="https://example.org/")
    prefixes = models.JSONField(default=dict, blank=True)
    needs_approval = models.BooleanField(
        default=False, help_text="Curators' decisions are proposals until an admin approves them."
    )
    loaded = models.JSONField(
        default=dict,
        editable=False,
        help_text="A digest of each part as `load` left it, which tells a later load what was edited since.",
    )

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_project")]

    def __str__(self) -> str:
        return self.name or "kgportal"

    @classmethod
    def get(cls) -> "Project":
        return cls.objects.filter(pk=1).first() or cls.objects.get_or_create(pk=1)[0]

    @classmethod
    @contextmanager
    def lock(cls) -> Iterator["Project"]:
        """A transaction in which nobody else changes concepts, rules, terms or what is published."""
        with transaction.atomic():
            yield cls.objects.select_for_update().get_or_create(pk=1)[0]
