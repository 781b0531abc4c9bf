"""What is read of a Marketplace's replies. Anything that does not fit is refused whole."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from kgportal.formats.text import storable

APPROVED, REJECTED, MERGED = "approved", "disapproved", "deprecated"
"""Statuses of an item's latest version. Otherwise it awaits moderation."""


Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value), AfterValidator(storable)]
Name = Annotated[str, Field(min_length=1), AfterValidator(storable)]


class ReplyModel(BaseModel):
    # What the portal does not read must still go back with an update.
    model_config = ConfigDict(alias_generator=to_camel, extra="allow")


class Coded(ReplyModel):
    code: Name


class Numbered(ReplyModel):
    id: Annotated[int, Field(ge=0, lt=2**63)]


class Account(ReplyModel):
    role: Annotated[Text, Field(max_length=50)] = ""


class Page(ReplyModel):
    hits: int
    pages: int


class Vocabulary(Coded):
    namespace: Text = ""
    scheme: Text = ""
    label: Text = ""
    description: Text = ""
    closed: bool = False


class Related(ReplyModel):
    uri: Name
    relation: Coded


class Concept(Coded):
    uri: Name
    label: Text = ""
    notation: Text = ""
    definition: Text = ""
    candidate: bool = False
    related_concepts: list[Related] = []


class PropertyType(Coded):
    type: Text
    allowed_vocabularies: list[Vocabulary] = []


class Source(Numbered):
    label: Text


class Version(ReplyModel):
    persistent_id: Name
    category: Name


class Property(ReplyModel):
    type: Coded
    value: Text = ""
    concept: Concept | None = None


class Relation(Coded):
    inverse_of: Text = ""


class RelatedItem(ReplyModel):
    persistent_id: Name
    category: Text = ""
    relation: Relation


class Item(Version):
    label: Text
    description: Text = ""
    status: Text = ""
    accessible_at: list[Text] = []
    properties: list[Property] = []
    related_items: list[RelatedItem] = []
    source: Numbered | None = None
    source_item_id: Text = ""

    def writable(self) -> dict[str, Any]:
        derived = {"id", "persistent_id", "category", "status", "lastInfoUpdate", "informationContributor"}
        return self.model_dump(by_alias=True, exclude_unset=True, exclude=derived)
