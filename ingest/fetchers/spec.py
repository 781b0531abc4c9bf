"""The `fetch` part of a source, as it is written and stored."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from ingest.fetchers import registry
from kgportal.errors import did_you_mean

ENV = "_env"
RESOLVED = {"resolved": True}
"""The validation context once variables are replaced: only then may a credential stand as plain text."""

CREDENTIAL_HEADERS = {"authorization", "cookie", "x-api-key", "api-key", "private-token", "x-auth-token"}
RESERVED_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding", "range"}


def _address(text: str, info: ValidationInfo) -> str:
    try:
        parts = urlsplit(text)
        port = parts.port
    except ValueError:
        # Python's message quotes the port, which is a piece of the password if that holds a slash.
        raise ValueError("The address's host or port is malformed.") from None
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0:
        raise ValueError("An address starts with http:// or https:// and a host name.")
    if parts.username is not None and info.context != RESOLVED:
        raise ValueError("A password in the address would be stored. Use 'auth' or 'url_env'.")
    return text


def _checksum(text: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{32}", text):
        raise ValueError("A checksum is 32 hexadecimal digits, as `b2sum -l 128` prints them.")
    return text.lower()


def _jmespath(text: str) -> str:
    import jmespath

    try:
        jmespath.compile(text)
    except ValueError:
        raise ValueError(
            f"'{text}' is not a JMESPath. A key with a hyphen or @ needs double quotes."
        ) from None
    return text


def _check_variables(settings: dict[str, Any]) -> None:
    for key, name in settings.items():
        if key.endswith(ENV) and name is not None:
            # The message must not repeat the text, which may be the secret itself, pasted by mistake.
            if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValueError(f"'{key}' takes the name of an environment variable, such as API_TOKEN.")
            if settings.get(key.removesuffix(ENV)) is not None:
                raise ValueError(f"Give '{key.removesuffix(ENV)}' or '{key}', not both.")


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")]
Address = Annotated[Text, AfterValidator(_address)]
Checksum = Annotated[Text, AfterValidator(_checksum)]
JmesPath = Annotated[Text, AfterValidator(_jmespath)]
Patterns = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Part(BaseModel):
    """Settings in which any key may be written `KEY_env`. Other unknown keys are errors."""

    model_config = ConfigDict(
        extra="allow", defer_build=True, coerce_numbers_to_str=True, hide_input_in_errors=True
    )
    required: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def further_keys(cls) -> Iterable[str]:
        return ()

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = {str(key): value for key, value in data.items()}
        for key in data:
            name = key.removesuffix(ENV)
            if name.endswith(ENV) or (name not in cls.model_fields and name not in cls.further_keys()):
                hint = did_you_mean(key, [*cls.model_fields, *cls.further_keys()])
                raise ValueError(f"Unknown key '{key}'.{hint}")
        _check_variables(data)
        for name in cls.required:
            if data.get(name) is None and data.get(name + ENV) is None:
                raise ValueError(f"'{name}' is missing.")
        return data

    def has(self, key: str) -> bool:
        """Whether a setting is given, itself or through a variable."""
        given = self.model_dump(include={key, key + ENV}, exclude_defaults=True)
        return any(value is not None for value in given.values())


class Upload(Part):
    name: Text = Field(description="The file's name, whose ending gives its format.")
    checksum: Checksum = Field(description="The checksum under which the file has landed.")


class Auth(Part):
    username: Text | None = Field(None, description="The user name, for HTTP Basic authentication.")
    password_env: Text | None = Field(None, description="The variable that holds the password.")
    token_env: Text | None = Field(None, description="The variable that holds a bearer token.")
    # Only ever filled from the variables above, so forms do not show them.
    password: SkipJsonSchema[str | None] = Field(None, repr=False, description="The password.")
    token: SkipJsonSchema[str | None] = Field(None, repr=False, description="The bearer token.")

    @model_validator(mode="after")
    def _one_scheme(self, info: ValidationInfo) -> Self:
        if (self.password or self.token) and info.context != RESOLVED:
            raise ValueError("A credential here would be stored. Use 'password_env' or 'token_env'.")
        if self.has("token") == self.has("username") or (self.has("token") and self.has("password")):
            raise ValueError("Give either 'username' and 'password_env', or 'token_env'.")
        return self


class Paging(Part):
    required = ("style",)

    style: Literal["next_link", "link_header", "page", "offset", "cursor", "single"] | None = Field(
        None, description="How the API leads from one page to the next."
    )
    next: JmesPath | None = Field(
        None, description="Where a page gives the next link or cursor, such as links.next (JMESPath)."
    )
    parameter: Text | None = Field(
        None, description="The query parameter for the page number, offset or cursor, if not named so."
    )
    start: Text | None = Field(
        None,
        description="The first page number (default: 0 if there is such a page, else 1), offset or cursor.",
    )
    items: JmesPath | None = Field(
        None, description="Where a page lists its rows (JMESPath), if it holds more than one list."
    )
    total: JmesPath | None = Field(
        None, description="Where a page gives the number of all rows (JMESPath). Fewer fail the run."
    )
    max_pages: int = Field(10_000, ge=1, le=1_000_000, description="More pages than this fail the run.")

    @model_validator(mode="after")
    def _fits_style(self) -> Self:
        if self.style in ("next_link", "cursor") and not self.has("next"):
            raise ValueError(f"The style '{self.style}' needs 'next': where a page gives it.")
        if self.style in ("link_header", "page", "offset") and self.has("next"):
            raise ValueError(f"The style '{self.style}' takes no 'next'.")
        if self.style in ("next_link", "link_header") and (self.has("parameter") or self.has("start")):
            raise ValueError(f"The style '{self.style}' takes no 'parameter' or 'start'.")
        if self.style == "single" and any(map(self.has, ("next", "parameter", "start", "items", "total"))):
            raise ValueError("The style 'single' takes no other setting.")
        if self.style in ("page", "offset") and self.start and not self.start.isdecimal():
            raise ValueError(f"For the style '{self.style}', 'start' is a whole number.")
        return self


class OaiPmh(Part):
    required = ("url",)

    url: Address | None = Field(None, description="The repository's base address.")
    url_env: Text | None = Field(None, description="The variable that holds the base address.")
    metadata_prefix: Text = Field("oai_dc", description="The metadata format to ask for.")
    set: Text | None = Field(None, description="The set to harvest, if not the whole repository.")
    full_every_days: int = Field(
        30, ge=0, le=36_500, description="Harvest everything again after this many days; 0 for every time."
    )
    max_pages: int = Field(100_000, ge=1, le=1_000_000, description="More pages than this fail the run.")


class FetchSpec(Part):
    file: Text | None = Field(None, description="A file, folder or glob on the server; ** recurses.")
    upload: list[Upload] | None = Field(None, min_length=1, description="Files uploaded to the portal.")
    url: Address | None = Field(None, description="The address of a file or of a JSON API.")
    url_env: Text | None = Field(None, description="The variable that holds the address.")
    oai_pmh: OaiPmh | None = Field(None, description="An OAI-PMH repository.")

    query: dict[Text, str | list[str]] = Field(
        {}, description="Query parameters to add. NAME_env takes a value from a variable."
    )
    headers: dict[Text, str] = Field(
        {}, description="Headers to send. NAME_env takes a value from a variable."
    )
    auth: Auth | None = Field(None, description="A user name and password, or a bearer token.")
    paging: Paging | None = Field(None, description="How to get the further pages of a JSON API.")

    exclude: Patterns = Field([], description="Patterns of files to leave out, such as drafts/* or *.bak.")
    checksum: Checksum | None = Field(
        None, description="The BLAKE2b-128 checksum that the bytes must have, or the run fails."
    )

    @classmethod
    def further_keys(cls) -> Iterable[str]:
        return registry.plug_ins()

    @property
    def kind(self) -> str:
        """The key that selects the fetcher: `file`, `upload`, `url`, `oai_pmh` or a plug-in's."""
        return self._kinds()[0]

    @property
    def options(self) -> Any:
        """What stands under that key."""
        return dict(self).get(self.kind)

    def _kinds(self) -> list[str]:
        extras = {key.removesuffix(ENV) for key in self.model_extra or {}} - type(self).model_fields.keys()
        return [kind for kind in [*registry.BUILT_IN, *sorted(extras)] if self.has(kind)]

    @field_validator("query")
    @classmethod
    def _query(cls, query: dict[str, Any]) -> dict[str, Any]:
        _check_variables(query)
        return query

    @field_validator("headers")
    @classmethod
    def _headers(cls, headers: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        _check_variables(headers)
        for key, value in headers.items():
            name = key.removesuffix(ENV)
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or name.lower() in RESERVED_HEADERS:
                raise ValueError(f"'{name}' is not a header that a source can set.")
            if not value.isprintable():
                raise ValueError(f"The header '{name}' holds a line break or another control character.")
            if key.lower() in CREDENTIAL_HEADERS and info.context != RESOLVED:
                raise ValueError(f"A credential in '{key}' would be stored. Use '{key}{ENV}'.")
        return headers

    @model_validator(mode="after")
    def _one_fetcher(self) -> Self:
        kinds = self._kinds()
        if len(kinds) != 1:
            found = f", not {' and '.join(kinds)}" if kinds else ""
            raise ValueError(f"Give one of {', '.join([*registry.BUILT_IN, *registry.plug_ins()])}{found}.")
        unused = {
            "file": ["query", "headers", "auth", "paging"],
            "upload": ["query", "headers", "auth", "paging"],
            "oai_pmh": ["paging"],
        }
        for key in unused.get(self.kind, []):
            if self.has(key):
                raise ValueError(f"'{key}' does not apply to '{self.kind}'.")
        names = [upload.name for upload in self.upload or []]
        if len(set(names)) < len(names):
            raise ValueError(f"Two uploaded files are named '{max(names, key=names.count)}'.")
        return self
