from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.errors import PortalError


class Command(BaseCommand):
    help = "Turn an OntoWeaver mapping and its data into a project folder that gives the same graph."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("mapping", metavar="MAPPING", type=Path)
        parser.add_argument("data", metavar="DATA", type=Path)
        parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder to write")
        parser.add_argument(
            "--affix", choices=("none", "prefix", "suffix"), default="none", help="where an id has its type"
        )
        parser.add_argument(
            "--separator", metavar="S", default=":", help="between type and value; default ':'"
        )
        parser.add_argument("--encoding", metavar="NAME", help="of the data and translations, if not Unicode")
        parser.add_argument("--force", action="store_true", help="write into a folder that is not empty")

    def handle(
        self, *, mapping: Path, data: Path, out: Path, affix: str, separator: str, force: bool, **options: Any
    ) -> None:
        from projects.ontoweaver.conversion import convert_files, write_project

        conversion = convert_files(
            mapping, data, affix=affix, separator=separator, encoding=options["encoding"]
        )
        write_project(conversion, out, force=force)
        for note in conversion.notes:
            self.stdout.write(f"Note: {note}")
        if conversion.unconverted:
            lead = f"{out} is written, but lacks these parts, which could not be converted:"
            raise PortalError("\n".join([lead, *conversion.unconverted]))
        self.stdout.write(f"Wrote {out}. Next: `kgportal load {out}`, then `kgportal ingest`.")
