import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from ingest.models import Note, Run, Source
from ingest.runs.summary import in_words, progress, summary
from kgportal.errors import PortalError, did_you_mean
from kgportal.files import place_of
from kgportal.garbage import importing
from kgportal.management.status_line import status_line

NOTES_SHOWN = 5


class Command(BaseCommand):
    help = "Run sources and wait for them. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", metavar="SOURCE", nargs="*", help="default: all that are enabled")
        parser.add_argument("--json", dest="as_json", action="store_true", help="print a list of the runs")

    def handle(self, *, names: list[str], as_json: bool, **options: Any) -> None:
        with importing():
            from ingest.runs.candidate_log import log_file
            from ingest.runs.execution import run_here

        runs: list[tuple[Run, str]] = []
        told = 0
        for source in _sources(names):
            with status_line() as show:
                run = run_here(source, lambda run: show(progress(run)))
            runs.append((run, place_of(log_file(run))))
            # A later source may bring the ends that a run's edges wait for, so its summary waits too.
            for untold, _ in runs[told:]:
                untold.refresh_from_db(fields=["waiting_edges"])
            while not as_json and told < len(runs) and not runs[told][0].waiting_edges:
                self._tell(*runs[told])
                told += 1
        for run, log in () if as_json else runs[told:]:
            self._tell(run, log)
        if as_json:
            self.stdout.write(json.dumps([summary(run) | {"log": log} for run, log in runs], indent=2))
        if failed := [in_words(run) for run, _ in runs if run.status != Run.Status.SUCCEEDED]:
            raise PortalError("\n".join(failed))

    def _tell(self, run: Run, log: str) -> None:
        if run.status != Run.Status.SUCCEEDED:
            return
        self.stdout.write(in_words(run))
        notes = Note.objects.of(run)
        for note in notes[:NOTES_SHOWN]:
            self.stdout.write(f"  {note}")
        if (more := notes.count() - NOTES_SHOWN) > 0:
            self.stdout.write(f"  The run's page has {more:,} more notes.")
        if run.log.exists():
            self.stdout.write(f"  Candidate log: {log}")


def _sources(names: list[str]) -> list[Source]:
    sources = {source.name: source for source in Source.objects.all()}
    if not sources:
        raise PortalError("There is no source yet. Load a project with `kgportal load DIR`.")
    for name in names:
        if name not in sources:
            raise PortalError(f"There is no source '{name}'.{did_you_mean(name, sources)}")
    enabled = [each for each in sources.values() if each.enabled]
    return [sources[name] for name in dict.fromkeys(names)] or enabled
