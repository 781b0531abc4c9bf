from typing import Any

from django.apps import AppConfig

from ingest.signals import run_ended


class IngestConfig(AppConfig):
    name = "ingest"

    def ready(self) -> None:
        run_ended.connect(_write_log)


def _write_log(run: Any, **signal: Any) -> None:
    from ingest.runs.candidate_log import log_file

    if run.status == run.Status.SUCCEEDED:
        log_file(run)
