from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.progress import status_line

WARNINGS_SHOWN = 2


class Command(BaseCommand):
    help = "Import a project folder, all or nothing. Loading again updates, and deletes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument(
            "--force", action="store_true", help="load another project, or overwrite edits made in the portal"
        )
        parser.add_argument("--all-warnings", action="store_true", help="show more than the first few")

    def handle(self, *, folder: Path, force: bool, all_warnings: bool, **options: Any) -> None:
        from ingest.projects.loading import load_project

        with status_line() as show:
            loaded = load_project(folder, force=force, tick=show)
        parts = loaded.parts
        self.stdout.write(
            f"Loaded {loaded.name}: {len(parts.added)} parts added, {len(parts.updated)} updated."
        )
        if loaded.decisions:
            self.stdout.write(f"Decisions taken over: {loaded.decisions:,}.")
        for part in parts.kept:
            self.stdout.write(f"Kept the portal's edit of {part}. --force would overwrite it.")
        for part, warnings in loaded.warnings.items():
            shown = warnings if all_warnings else warnings[:WARNINGS_SHOWN]
            for warning in shown:
                self.stdout.write(f"{part}: {warning}")
            if len(shown) < len(warnings):
                self.stdout.write(f"{part} has more warnings; `load --all-warnings` shows all that it meets.")
