from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from django.core.management import BaseCommand

from kgportal.errors import PortalError
from kgportal.files import place_of
from kgportal.jobs import runner
from kgportal.management.status_line import status_line

OPTIONS = ("licence", "publisher", "description", "require_quality")


class Command(BaseCommand):
    help = (
        "Make a named, permanent release. The options default to the latest release's, but for --description."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="such as 2026.1")
        parser.add_argument("--licence", "--license", help="an SPDX id such as CC-BY-4.0, or an address")
        parser.add_argument("--publisher", help="whom the citation names")
        parser.add_argument("--description", help="what it holds, or what is new")
        parser.add_argument(
            "--require-quality", action=BooleanOptionalAction, help="refuse it while quality checks fail"
        )

    def handle(self, *, name: str, **options: Any) -> None:
        from publishing.releases import actions
        from publishing.releases.changes import Comparison
        from publishing.releases.making import Releases

        queued = actions.start(None, name, here=True, **{each: options[each] for each in OPTIONS})
        with status_line() as show:
            release = runner.run(Releases(show), queued.pk)
        if not (release and release.succeeded):
            raise PortalError(f"Nothing was released. {release.message if release else 'It was cancelled.'}")
        self.stdout.write(f"Released {name}, with {release.message}, in {place_of(release.folder)}.")
        if (comparison := Comparison(release)).since:
            counts = ", ".join(
                f"{count:,} {change}" for change, count in comparison.counts("records").items()
            )
            self.stdout.write(f"Records since {comparison.since.name}: {counts}.")
        if not release.licence:
            self.stdout.write("It has no licence, so all rights are reserved. --licence gives the next one.")
