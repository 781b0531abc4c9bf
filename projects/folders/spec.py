"""The shape of a project folder, and of its `project.yaml`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from kgportal.errors import PortalError
from kgportal.formats.documents import Section
from kgportal.formats.text import check_encoding
from mappings.language.scalars import Name, Text
from mappings.ontology.projects import OntologySpec
from mappings.schema.spec import SchemaSpec
from vocabularies.ready_made.catalogue import ready_made
from vocabularies.skos.data import is_uri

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


def _server(url: str) -> str:
    from vocabularies.skosmos.client import api_base

    try:
        return api_base(url)
    except PortalError as error:
        raise ValueError(str(error)) from None


def _ready_made(name: str) -> str:
    try:
        return ready_made(name).name
    except PortalError as error:
        raise ValueError(str(error)) from None


class SkosmosSpec(Section):
    url: Annotated[Text, AfterValidator(_server)]
    id: Text
    refresh: Literal["never", "daily", "weekly", "monthly"] = "never"
    trusted: bool = True
    """`dump` writes false for a server that was entered in the portal."""


class VocabularySpec(Section):
    file: Text | None = None
    encoding: Encoding | None = None
    skosmos: SkosmosSpec | None = None
    builtin: Annotated[Text, AfterValidator(_ready_made)] | None = None
    """With a `file` too, as in a dump, that is read, and the packages give only later versions."""
    closed: bool | None = None
    namespace: Iri | None = None
    title: str | None = None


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
