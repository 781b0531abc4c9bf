"""The shape of `sources/NAME.yaml`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from ingest.fetchers.spec import FetchSpec
from ingest.readers.spec import ReadSpec
from kgportal.jobs.cron import checked_line
from mappings.language.spec import MappingSpec

MAPPING_KEYS = tuple(MappingSpec.model_fields)


class SourceSpec(MappingSpec):
    title: str = ""
    priority: int = Field(0, ge=-(10**9), le=10**9)
    enabled: bool = True
    schedule: Annotated[str, Field(max_length=200), AfterValidator(checked_line)] = ""
    fetch: FetchSpec
    trusted: bool = True
    """Only `load` reads it. `dump` writes false for a `fetch` that was entered in the portal."""
    read: ReadSpec = Field(default_factory=lambda: ReadSpec.model_validate({}))
