"""The shape of `types`, `properties` and `relations` in `project.yaml`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from kgportal.formats.documents import Section
from mappings.language.scalars import Name, Names

NOUNS = {"types": "type", "properties": "property", "relations": "relation"}
_NUMBERS = ("integer", "number")
FUSED_TYPES = {"min": (*_NUMBERS, "date"), "max": (*_NUMBERS, "date"), "sum": _NUMBERS}


class ElementSpec(Section):
    iri: str = ""
    active: bool = True


class TypeSpec(ElementSpec):
    is_a: Name | None = None
    code: str = Field("", max_length=200)
    merge_on: Names = []
    required: Names = []
    recommended: Names = []
    identified_by: Names = []


class PropertySpec(ElementSpec):
    type: Literal["text", "integer", "number", "boolean", "date", "url"] = "text"
    many: bool = False
    vocabularies: Names | None = None
    domain: Names = []
    private: bool = False
    fuse: Literal["unite", "priority", "longest", "agree", "min", "max", "sum"] = "priority"

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.vocabularies is not None and "type" in self.model_fields_set:
            raise ValueError("Give either vocabularies or a type.")
        if self.vocabularies is not None and "many" in self.model_fields_set and not self.many:
            raise ValueError("A property with vocabularies is always many-valued.")
        return self

    @classmethod
    def expand(cls, data: Any) -> Any:
        data = super().expand(data)
        if isinstance(data, dict) and data.get("fuse") == "unite" and "many" not in data:
            return data | {"many": True}
        return data

    @model_validator(mode="after")
    def _only_many_values_unite(self) -> Self:
        if self.fuse == "unite" and not self.many:
            raise ValueError("A property whose values unite is many-valued.")
        if self.fuse not in ("unite", "priority") and (self.many or self.vocabularies is not None):
            raise ValueError(f"fuse: {self.fuse} gives one value, and this property keeps them all.")
        if self.fuse in FUSED_TYPES and self.type not in FUSED_TYPES[self.fuse]:
            *others, last = FUSED_TYPES[self.fuse]
            raise ValueError(
                f"fuse: {self.fuse} needs the type {', '.join(others)} or {last}, not {self.type}."
            )
        return self


class RelationSpec(ElementSpec):
    from_type: Name | None = Field(None, alias="from")
    to_type: Name | None = Field(None, alias="to")
    undirected: bool = False


class SchemaSpec(Section):
    types: dict[Name, TypeSpec] = {}
    properties: dict[Name, PropertySpec] = {}
    relations: dict[Name, RelationSpec] = {}
