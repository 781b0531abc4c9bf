from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.backups.restore import restore
from kgportal.db.upgrade import migration_lock, refuse_newer
from kgportal.management.status_line import status_line


class Command(BaseCommand):
    help = "Make the portal what a backup holds, on whichever database it is set to use."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="FILE", type=Path)
        parser.add_argument("--force", action="store_true", help="replace a portal that is in use")

    def handle(self, *, path: Path, force: bool, **options: Any) -> None:
        with migration_lock(), status_line() as show:
            if not force:
                refuse_newer()
            manifest = restore(path, force=force, tick=show)
        self.stdout.write(f"Restored the portal as it was at {manifest['made']}.")
