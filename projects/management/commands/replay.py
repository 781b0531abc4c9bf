import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from ingest.models import Run
from ingest.runs.summary import in_words, progress, summary
from kgportal.errors import PortalError
from kgportal.files import place_of
from kgportal.management.status_line import status_line


class Command(BaseCommand):
    help = "Run a source again on the files of an earlier run, without fetching."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("number", metavar="RUN", type=int, help="the number of the run")
        parser.add_argument(
            "--original-mapping", action="store_true", help="map as that run did, not as the source does now"
        )
        parser.add_argument("--json", dest="as_json", action="store_true", help="print the new run")

    def handle(self, *, number: int, original_mapping: bool, as_json: bool, **options: Any) -> None:
        from ingest.runs.candidate_log import log_file
        from ingest.runs.execution import run_and_wait
        from ingest.runs.replays import enqueue_replay

        earlier = Run.objects.filter(pk=number).first()
        if earlier is None:
            raise PortalError(f"There is no run {number}.")
        queued = enqueue_replay(None, earlier, original_mapping=original_mapping)
        with status_line() as show:
            run = run_and_wait(queued, lambda run: show(progress(run)))
        if as_json:
            log = place_of(log_file(run))
            self.stdout.write(json.dumps(summary(run) | {"log": log}, indent=2))
        if run.status != Run.Status.SUCCEEDED:
            raise PortalError(in_words(run))
        if not as_json:
            self.stdout.write(in_words(run))
