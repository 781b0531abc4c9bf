from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.backups import LEASE
from kgportal.backups.backup import back_up
from kgportal.errors import PortalError
from kgportal.jobs.leases import lease
from kgportal.management.status_line import status_line


class Command(BaseCommand):
    help = "Write the whole portal, database and files, to one file. The portal may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="FILE", type=Path)
        parser.add_argument("--force", action="store_true", help="replace FILE if it exists")

    def handle(self, *, path: Path, force: bool, **options: Any) -> None:
        with (
            status_line() as show,
            lease(LEASE, lambda: show("Waiting for another backup, or for retention")),
        ):
            damage = back_up(path, force=force, tick=show)
        if damage:
            raise PortalError("\n".join([*damage, f"Wrote the backup {path}, which has the same damage."]))
        self.stdout.write(f"Wrote the backup {path} ({path.stat().st_size / 1e6:,.1f} MB).")
