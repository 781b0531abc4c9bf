from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.management.status_line import status_line

WARNINGS_SHOWN = 2


class Command(BaseCommand):
    help = "Import a project folder, all or nothing. Loading again updates, and deletes only with --prune."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument(
            "--force", action="store_true", help="load another project, or overwrite edits made in the portal"
        )
        parser.add_argument(
            "--prune",
            action="store_true",
            help="remove the sources, tables and vocabularies that the folder has lost",
        )
        parser.add_argument("--all-warnings", action="store_true", help="show more than the first few")

    def handle(self, *, folder: Path, force: bool, prune: bool, all_warnings: bool, **options: Any) -> None:
        from projects.folders.load import load_project

        with status_line() as show:
            loaded = load_project(folder, force=force, prune=prune, tick=show)
        parts = loaded.parts
        self.stdout.write(
            f"Loaded {loaded.name}: {len(parts.added)} parts added, {len(parts.updated)} updated."
        )
        if loaded.decisions:
            self.stdout.write(f"Decisions taken over: {loaded.decisions:,}.")
        for part in parts.kept:
            self.stdout.write(f"Kept the portal's edit of {part}. --force would overwrite it.")
        for part in loaded.removed:
            self.stdout.write(f"Removed the {part}.")
        for part, reason in loaded.leftovers.items():
            self.stdout.write(f"Kept the {part}, which is no longer in the folder. {reason}")
        for part, warnings in loaded.warnings.items():
            shown = warnings if all_warnings else warnings[:WARNINGS_SHOWN]
            for warning in shown:
                self.stdout.write(f"{part}: {warning}")
            if len(shown) < len(warnings):
                self.stdout.write(f"{part} has more warnings; `load --all-warnings` shows all that it meets.")
