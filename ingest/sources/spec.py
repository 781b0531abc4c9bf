"""The shape of `sources/NAME.yaml`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from ingest.fetchers.spec import FetchSpec
from ingest.readers.spec import ReadSpec
from mappings.language.spec import MappingSpec

MAPPING_KEYS = tuple(MappingSpec.model_fields)


def _cron_line(line: str) -> str:
    from celery.schedules import ParseException, crontab

    try:
        if line.strip():
            crontab.from_string(" ".join(line.split()))
    except (ValueError, ParseException):
        raise ValueError(
            f"'{line}' is not a cron line. It has minute, hour, day, month and weekday, as in '30 2 * * mon'."
        ) from None
    return " ".join(line.split())


class SourceSpec(MappingSpec):
    title: str = ""
    priority: int = Field(0, ge=-(10**9), le=10**9)
    enabled: bool = True
    schedule: Annotated[str, AfterValidator(_cron_line)] = ""
    fetch: FetchSpec
    read: ReadSpec = Field(default_factory=lambda: ReadSpec.model_validate({}))
