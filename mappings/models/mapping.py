"""A mapping, its versions, and the parts of it that stored statements refer to."""

import json
from typing import Any

from django.conf import settings
from django.db import models

from mappings.models.schema import NodeType, Property, Relation
from mappings.models.tables import Table
from vocabularies.models import Vocabulary


class Mapping(models.Model):
    """A source's `nodes` and `edges`, in numbered versions. It has the source's name."""

    name = models.CharField(max_length=200, unique=True)

    def __str__(self) -> str:
        return self.name

    def current(self) -> "MappingVersion":
        return self.versions.latest("number")


class MappingVersion(models.Model):
    mapping = models.ForeignKey(Mapping, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    # Not a JSONField: PostgreSQL's would lose the order of the entries.
    text = models.TextField(help_text="`nodes` and `edges`, as JSON.")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created = models.DateTimeField(auto_now_add=True)
    renamed_fields = models.JSONField(
        default=dict,
        db_default={},
        editable=False,
        help_text="The ids of the fields that were renamed since, by the name that they had then.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mapping", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"{self.mapping}, version {self.number}"

    @property
    def definition(self) -> dict[str, Any]:
        return json.loads(self.text)

    def fields_by_name(self) -> dict[tuple[str, str], "Field"]:
        """The mapping's fields, by the name and the property under which this version knows them."""
        self.refresh_from_db(fields=["renamed_fields"])
        fields = self.mapping.fields.select_related("property").in_bulk()
        named = [(field.name, field) for field in fields.values()]
        named += [(name, fields[id]) for name, id in self.renamed_fields.items() if id in fields]
        return {(name, field.property.name): field for name, field in named}


class Field(models.Model):
    """Where a mapping fills a property, such as `lesson.activity`.

    It outlives versions of the mapping, so that its terms and the statements of earlier runs do too.
    """

    class Unmatched(models.TextChoices):
        KEYWORD = "keyword"
        VOCABULARY = "vocabulary"
        IGNORE = "ignore"
        FAIL = "fail"

    mapping = models.ForeignKey(Mapping, models.CASCADE, related_name="fields")
    name = models.CharField(max_length=500)
    property = models.ForeignKey(Property, models.PROTECT, related_name="fields")
    origin = models.TextField(help_text="The column, template or constant that it reads, in words.")
    table = models.ForeignKey(Table, models.PROTECT, null=True, blank=True, related_name="fields")
    unmatched = models.CharField(max_length=10, choices=Unmatched, default=Unmatched.KEYWORD)
    vocabulary = models.ForeignKey(
        Vocabulary, models.PROTECT, null=True, blank=True, related_name="+", help_text="Takes its candidates."
    )
    language = models.CharField(max_length=40, default="en")
    active = models.BooleanField(default=True, help_text="Whether the mapping's current version has it.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["mapping", "name", "property"], name="one_field_per_name")
        ]

    def __str__(self) -> str:
        return self.name


class NodeEntry(models.Model):
    """One entry of a mapping's `nodes`, with one type. Stored statements refer to it, so it never changes."""

    mapping = models.ForeignKey(Mapping, models.CASCADE, related_name="node_entries")
    name = models.CharField(max_length=200)
    type = models.ForeignKey(NodeType, models.PROTECT, related_name="entries")

    def __str__(self) -> str:
        return self.name


class EdgeEntry(models.Model):
    """One item of a mapping's `edges`. Stored edges refer to it, so it never changes."""

    class End(models.TextChoices):
        ENTRY = "entry", "A node of the same row"
        ID = "id", "A node found by its id"
        MATCH = "match", "A node found by its properties"
        CONCEPT = "concept", "The concepts that a value resolves to"

    mapping = models.ForeignKey(Mapping, models.CASCADE, related_name="edge_entries")
    name = models.CharField(max_length=220)
    relation = models.ForeignKey(Relation, models.PROTECT, related_name="entries")
    start_by = models.CharField(max_length=10, choices=End)
    start_type = models.ForeignKey(NodeType, models.PROTECT, null=True, blank=True, related_name="+")
    end_by = models.CharField(max_length=10, choices=End)
    end_type = models.ForeignKey(NodeType, models.PROTECT, null=True, blank=True, related_name="+")
    end_field = models.ForeignKey(
        Field,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="edge_entries",
        help_text="If the edges end at concepts: the field whose terms name them.",
    )

    def __str__(self) -> str:
        return self.name
