"""The shape of a project folder, and of its `project.yaml`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from kgportal.errors import PortalError
from kgportal.formats.documents import Section
from kgportal.formats.text import check_encoding
from mappings.language.scalars import Name, Text
from mappings.ontology.projects import OntologySpec
from mappings.schema.spec import SchemaSpec
from vocabularies.authorities.services import service_address
from vocabularies.origins.downloads import file_address
from vocabularies.ready_made.catalogue import ready_made
from vocabularies.skos.data import is_uri
from vocabularies.skosmos.client import api_base

SOURCE_SUFFIXES = (".yaml", ".yml")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


def listed_in(subfolder: Path) -> list[Path]:
    """What `sources/` or `tables/` holds, apart from hidden files and editors' lock files."""
    return sorted(subfolder.glob("[!.~]*"))


def _iri(text: str) -> str:
    if not is_uri(text) or len(text) > 200:
        raise ValueError(
            f"'{text}' is not an IRI of up to 200 characters, such as https://example.org/catalogue/."
        )
    return text


Iri = Annotated[str, AfterValidator(_iri)]
Encoding = Annotated[Text, AfterValidator(check_encoding)]


Refresh = Literal["never", "daily", "weekly", "monthly"]


def _checked_by(check: Callable[[str], str]) -> AfterValidator:
    def checked(text: str) -> str:
        try:
            return check(text)
        except PortalError as error:
            raise ValueError(str(error)) from None

    return AfterValidator(checked)


class SkosmosSpec(Section):
    url: Annotated[Text, _checked_by(api_base)]
    id: Text
    refresh: Refresh = "never"
    trusted: bool = True
    """`dump` writes false for a server that was entered in the portal."""


class ServiceSpec(Section):
    main = "url"
    url: Annotated[Text, _checked_by(service_address)]
    type: Text = ""
    trusted: bool = True


class VocabularySpec(Section):
    file: Text | None = None
    encoding: Encoding | None = None
    url: Annotated[Text, _checked_by(file_address)] | None = None
    """`encoding` is then that of the file at this address."""
    refresh: Refresh = "never"
    trusted: bool = True
    skosmos: SkosmosSpec | None = None
    reconcile: ServiceSpec | None = None
    builtin: Annotated[Text, _checked_by(lambda name: ready_made(name).name)] | None = None
    """With a `file` too, as in a dump, that is read, and the packages give only later versions."""
    closed: bool | None = None
    namespace: Iri | None = None
    title: str | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.url and self.skosmos:
            raise ValueError("Give either url or skosmos.")
        if not self.url and self.model_fields_set & {"refresh", "trusted"}:
            raise ValueError("Here, refresh and trusted go with a url.")
        return self


class TableSpec(Section):
    """How a file in the folder `tables` is read."""

    encoding: Encoding | None = None


class ProjectSpec(SchemaSpec):
    name: str = Field("Untitled project", min_length=1, max_length=200)
    base_iri: Iri = "https://example.org/"
    prefixes: dict[Name, Iri] = {}
    ontology: OntologySpec | None = None
    vocabularies: dict[Name, VocabularySpec] = {}
    tables: dict[Text, TableSpec] = {}
