from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.folders import filling
from kgportal.progress import status_line


class Command(BaseCommand):
    help = "Write the graph to a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("format", metavar="FORMAT", choices=["csv"], help="one of: %(choices)s")
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument("--force", action="store_true", help="write into a folder that is not empty")

    def handle(self, *, folder: Path, force: bool, **options: Any) -> None:
        from ingest.exports.csv_files import write_csv

        with filling(folder, force=force) as draft, status_line() as show:
            show(f"Writing {folder}")
            counts = write_csv(draft)
        self.stdout.write(f"Wrote {counts['nodes']:,} nodes and {counts['edges']:,} edges to {folder}.")
