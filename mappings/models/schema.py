"""The graph's schema: the types of its nodes, their properties, and the relations between them."""

from dataclasses import dataclass, replace
from typing import Self

from django.db import models

from vocabularies.models import Vocabulary

NAME = "name"
KEYWORD = "keyword"
CONCEPT_LABEL = "Concept"
"""What exports label concepts with, so no type can have it. As a relation's `to`, it stands for concepts."""


class SchemaElement(models.Model):
    name = models.CharField(max_length=200, unique=True)
    iri = models.TextField(
        "IRI", blank=True, help_text="In full, or with a prefix that the project declares."
    )
    active = models.BooleanField(default=True, help_text="Mappings can use only what is active.")

    class Meta:
        abstract = True
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class NodeType(SchemaElement):
    is_a = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="subtypes")
    code = models.CharField(max_length=200, blank=True, help_text="A short label for exports.")
    merge_on = models.JSONField(
        default=list, blank=True, help_text="Nodes that share a value of one of these properties are one."
    )
    required = models.JSONField(default=list, blank=True, help_text="Properties that its records must have.")
    recommended = models.JSONField(default=list, blank=True, help_text="Properties that they should have.")
    identified_by = models.JSONField(
        default=list, blank=True, help_text="Properties that count most in the search for duplicates."
    )

    class Meta(SchemaElement.Meta):
        verbose_name = "type"

    @property
    def label(self) -> str:
        return self.code or self.name


class Property(SchemaElement):
    class Kind(models.TextChoices):
        TEXT = "text"
        INTEGER = "integer"
        NUMBER = "number"
        BOOLEAN = "boolean"
        DATE = "date"
        URL = "url", "URL"
        CONCEPT = "concept"

    class Fuse(models.TextChoices):
        PRIORITY = "priority", "The source with the highest priority wins"
        LONGEST = "longest", "The longest value wins"
        AGREE = "agree", "They must agree: no value shows until a curator picks one"
        MIN = "min", "The lowest or earliest value"
        MAX = "max", "The highest or latest value"
        SUM = "sum", "The sum of the values"

    COMBINING = (Fuse.MIN, Fuse.MAX, Fuse.SUM)
    """The rules under which values that differ are no conflict."""

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.TEXT)
    many = models.BooleanField(default=False)
    fuse = models.CharField(
        max_length=10,
        choices=Fuse,
        default=Fuse.PRIORITY,
        help_text="What happens when single values differ.",
    )
    domain = models.JSONField(
        default=list, blank=True, help_text="The types that can have it, with their subtypes. Empty: any."
    )
    vocabularies = models.ManyToManyField(Vocabulary, blank=True, related_name="properties")
    private = models.BooleanField(default=False, db_default=False, help_text="Its values reach no visitor.")

    class Meta(SchemaElement.Meta):
        verbose_name_plural = "properties"
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(kind="concept") | models.Q(many=True), name="concepts_are_many_valued"
            )
        ]

    @classmethod
    def private_names(cls) -> set[str]:
        return set(cls.objects.filter(private=True).values_list("name", flat=True))

    @property
    def takes_concepts(self) -> bool:
        return self.kind == self.Kind.CONCEPT

    @property
    def combined(self) -> bool:
        return self.fuse in self.COMBINING


class Relation(SchemaElement):
    from_type = models.ForeignKey(NodeType, models.PROTECT, null=True, blank=True, related_name="+")
    to_type = models.ForeignKey(NodeType, models.PROTECT, null=True, blank=True, related_name="+")
    to_concept = models.BooleanField(
        default=False, db_default=False, help_text="Its edges end at concepts, not at nodes."
    )
    undirected = models.BooleanField(default=False)


@dataclass(frozen=True)
class Schema:
    """The whole schema, read into memory at once, for code that looks much up in it."""

    types: dict[str, NodeType]
    properties: dict[str, Property]
    relations: dict[str, Relation]
    lineage: dict[str, tuple[str, ...]]
    """Each type's name, then those of the types above it."""

    @classmethod
    def read(cls) -> Self:
        by_id = NodeType.objects.in_bulk()
        lineage = {}
        for type in by_id.values():
            line = [type]
            while (above := line[-1].is_a_id) and by_id[above] not in line:
                line.append(by_id[above])
            lineage[type.name] = tuple(each.name for each in line)
        return cls(
            {type.name: type for type in by_id.values()},
            {property.name: property for property in Property.objects.all()},
            {each.name: each for each in Relation.objects.select_related("from_type", "to_type")},
            lineage,
        )

    @property
    def private(self) -> set[str]:
        """The names of the private properties."""
        return {name for name, each in self.properties.items() if each.private}

    def public(self) -> Self:
        """Without the private properties. Fuse and merge by the whole schema, and only write by this one."""
        return replace(self, properties={n: each for n, each in self.properties.items() if not each.private})

    def is_a(self, type: str, other: str) -> bool:
        return other in self.lineage[type]

    def expected(self, type: str) -> dict[str, bool]:
        """The properties that a type or one above it asks for, each with whether any of them requires it."""
        line = [self.types[name] for name in self.lineage[type]]
        required = {name: True for each in line for name in each.required}
        return required | {name: name in required for each in line for name in each.recommended}
