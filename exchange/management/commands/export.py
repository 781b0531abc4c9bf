from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from exchange.models.exports import FORMATS
from kgportal.management.status_line import status_line


class Command(BaseCommand):
    help = "Write the graph to a folder."
    never_imports = ("pandas", *(f"pyarrow._{each}" for each in ("azurefs", "gcsfs", "hdfs", "s3fs")))

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("format", metavar="FORMAT", choices=list(FORMATS), help="one of: %(choices)s")
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument("--force", action="store_true", help="write into a folder that is not empty")
        parser.add_argument(
            "--no-candidates",
            dest="candidates",
            action="store_false",
            help="leave out undecided candidates and the links to them",
        )

    def handle(self, *, format: str, folder: Path, force: bool, candidates: bool, **options: Any) -> None:
        from exchange.exports.manifest import in_words
        from exchange.exports.writer import export

        with status_line() as show:
            show(f"Writing {folder}")
            manifest = export(format, folder, candidates=candidates, force=force, tick=show)
        self.stdout.write(f"Wrote {in_words(manifest)} to {folder}.")
        for note in manifest["notes"]:
            self.stdout.write(f"  {note}")
