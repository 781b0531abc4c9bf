"""Value tables: what curators say that a value means."""

from django.db import models

from kgportal.errors import PortalError
from kgportal.text import key_of
from mappings.models.schema import Property
from vocabularies.models import Concept

LONGEST_NAME = 201


class Table(models.Model):
    """A value table: one that a mapping names, or one that the portal keeps for decisions.

    The latter is a property's portal-wide one, named `@PROPERTY`, or a single field's, named `@SOURCE:FIELD`,
    which takes precedence over the table that the field's mapping names.
    """

    name = models.CharField(max_length=LONGEST_NAME, unique=True)
    property = models.OneToOneField(Property, models.CASCADE, null=True, blank=True, related_name="table")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def of(cls, property: Property) -> "Table":
        return cls.objects.get_or_create(property=property, defaults={"name": f"@{property.name}"})[0]

    @staticmethod
    def name_for_field(mapping: str, field: str) -> str:
        return f"@{mapping}:{field}"

    @staticmethod
    def check_length(name: str) -> None:
        if len(name) > LONGEST_NAME:
            raise PortalError(f"The table's name '{name[:40]}…' is longer than {LONGEST_NAME} characters.")


class Rule(models.Model):
    """One line of a value table. A value that maps to several concepts has a rule for each."""

    class Match(models.TextChoices):
        EXACT = "exact"
        KEY = "key"
        PATTERN = "pattern"

    class Action(models.TextChoices):
        MAP = "map"
        IGNORE = "ignore"
        REPLACE = "replace"

    table = models.ForeignKey(Table, models.CASCADE, related_name="rules", db_index=False)
    value = models.TextField()
    match = models.CharField(max_length=10, choices=Match, default=Match.KEY)
    lookup = models.TextField(help_text="The value's spelling if it matches by key, else the value.")
    key = models.TextField(
        blank=True,
        db_default="",
        help_text="If it matches by key, that key where it differs from the lookup.",
    )
    action = models.CharField(max_length=10, choices=Action, default=Action.MAP)
    concept = models.ForeignKey(Concept, models.PROTECT, null=True, blank=True, related_name="rules")
    replacement = models.TextField(
        blank=True, db_default="", help_text="The text that a `lookup` step gives."
    )
    note = models.TextField(blank=True)
    position = models.PositiveIntegerField(default=0, help_text="Among patterns, the lowest is tried first.")
    decision = models.ForeignKey(
        "mappings.Decision", models.SET_NULL, null=True, blank=True, related_name="rules"
    )

    class Meta:
        indexes = [
            models.Index(fields=["table", "match", "lookup"], name="rule_by_lookup"),
            models.Index(fields=["table", "key"], condition=models.Q(key__gt=""), name="rule_by_key"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(action="map", concept__isnull=False)
                | (~models.Q(action="map") & models.Q(concept__isnull=True)),
                name="only_map_rules_name_a_concept",
            )
        ]

    def __str__(self) -> str:
        return self.value

    @classmethod
    def key_for(cls, match: str, lookup: str) -> str:
        key = key_of(lookup) if match == cls.Match.KEY else ""
        return "" if key == lookup else key

    @property
    def stale(self) -> bool:
        """Whether its concept has vanished from its vocabulary."""
        return self.concept is not None and self.concept.status == Concept.Status.REMOVED
