from collections.abc import Iterator, Mapping
from typing import Any

from django.dispatch import receiver

from ingest.models import Run
from ingest.signals import reporting


@receiver(reporting)
def report_findings(run: Run, columns: Mapping[str, str], **signal: Any) -> Iterator[tuple[object, ...]]:
    from curation.quality.report import findings

    return findings(run, columns)
