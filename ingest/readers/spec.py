"""A source's `read` section."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from ingest.readers.registry import format_named
from kgportal.errors import PortalError
from kgportal.formats.text import check_encoding

_SPELLINGS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "point": "."}


class ReadSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)

    format: str | None = Field(None, description="The format of the files. By default their names tell.")
    records: str | None = Field(
        None,
        description="Where the rows are in each file: a JMESPath such as hits.items, or an XPath such as "
        "//item. By default a list's items, else the whole document.",
    )
    namespaces: dict[str, str] = Field(
        default_factory=dict, description="The prefixes that the XPaths use, each with its URI."
    )
    base: str | None = Field(
        None,
        description="What relative IRIs in RDF are resolved against. By default each belongs to its file.",
    )
    encoding: str | None = Field(
        None,
        description="Such as windows-1250. UTF-8 and UTF-16 need no setting, nor Windows-1252 in a table.",
    )
    delimiter: str | None = Field(
        None, description="The character between cells. Commas, semicolons, tabs and bars need no setting."
    )
    quote: str | None = Field(
        None, description='The character around cells, by default ". Write none if quotes are plain text.'
    )
    sheet: str | None = Field(
        None,
        description="A sheet's name, its number from 1, or * for all that have the mapped columns. "
        "By default the one that has them, and any with the same header.",
    )
    header_row: int | None = Field(
        None,
        ge=0,
        description="The row that names the columns, if it is not found. With 0 they are called column 1, "
        "column 2 and so on.",
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="Settles dates such as 03/04/2020: dmy is 3 April, mdy is 4 March."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark. Settles numbers such as 1,234."
    )
    query: str | None = Field(
        None, description="A SPARQL SELECT whose results are the rows. By default each individual is one."
    )

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_unset(cls, value: object) -> object:
        return None if value == "" else value

    @field_validator("namespaces", mode="before")
    @classmethod
    def _no_namespaces(cls, value: object) -> object:
        return value or {}

    @field_validator("delimiter", "decimal", "date_order", "quote", mode="before")
    @classmethod
    def _spelled_out(cls, value: object) -> object:
        return _SPELLINGS.get(value.lower(), value.lower()) if isinstance(value, str) else value

    @field_validator("format")
    @classmethod
    def _known_format(cls, value: str | None) -> str | None:
        try:
            return value and format_named(value).name
        except PortalError as error:
            raise ValueError(str(error)) from error

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        return value and check_encoding(value)

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value and (len(value) != 1 or value in "\0\r\n\"'"):
            raise ValueError("The delimiter must be one character other than a quote, or the word tab.")
        return value

    @field_validator("quote")
    @classmethod
    def _known_quote(cls, value: str | None) -> str | None:
        if value not in (None, '"', "'", "none"):
            raise ValueError("The quote must be \", ' or the word none.")
        return value
