"""The shape of `types`, `properties` and `relations` in `project.yaml`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from kgportal.documents import Section
from mappings.language.spec import Name, Names


class ElementSpec(Section):
    iri: str = ""
    active: bool = True


class TypeSpec(ElementSpec):
    is_a: Name | None = None
    code: str = Field("", max_length=200)


class PropertySpec(ElementSpec):
    type: Literal["text", "integer", "number", "boolean", "date", "url"] = "text"
    many: bool = False
    vocabularies: Names | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.vocabularies is not None and "type" in self.model_fields_set:
            raise ValueError("Give either vocabularies or a type.")
        if self.vocabularies is not None and "many" in self.model_fields_set and not self.many:
            raise ValueError("A property with vocabularies is always many-valued.")
        return self


class RelationSpec(ElementSpec):
    from_type: Name | None = Field(None, alias="from")
    to_type: Name | None = Field(None, alias="to")
    undirected: bool = False


class SchemaSpec(Section):
    types: dict[Name, TypeSpec] = {}
    properties: dict[Name, PropertySpec] = {}
    relations: dict[Name, RelationSpec] = {}
