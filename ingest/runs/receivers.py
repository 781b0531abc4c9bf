from typing import Any

from django.dispatch import receiver

from ingest.models import Run
from ingest.signals import run_ended


@receiver(run_ended)
def write_log(run: Run, **signal: Any) -> None:
    from ingest.runs.candidate_log import log_file

    if run.status == Run.Status.SUCCEEDED:
        log_file(run)


@receiver(run_ended)
def pair_records(run: Run, **signal: Any) -> None:
    from ingest.runs.changes import pair

    pair(run)
