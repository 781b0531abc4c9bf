from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.management.status_line import status_line


class Command(BaseCommand):
    help = "Write the project folder, decisions included."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument(
            "--force", action="store_true", help="replace the project in a folder that is not empty"
        )

    def handle(self, *, folder: Path, force: bool, **options: Any) -> None:
        from projects.folders.dump import dump_project

        with status_line() as show:
            show(f"Writing {folder}")
            warnings = dump_project(folder, force=force)
        for warning in warnings:
            self.stderr.write(f"Warning: {warning}")
        self.stdout.write(f"Wrote the project to {folder}.")
