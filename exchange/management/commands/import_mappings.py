from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.errors import PortalError


class Command(BaseCommand):
    help = "Take an SSSOM file or a keyword sheet as one decision, and name the rows that cannot apply."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--table", default="@keyword", help="for rows that name none (default: @keyword)")
        parser.add_argument(
            "--subjects",
            choices=["label", "curie", "iri"],
            default="label",
            help="how your sources write a subject that has both an id and a label (default: label)",
        )
        parser.add_argument(
            "--metadata",
            metavar="FILE",
            type=Path,
            help="the mapping set's external metadata (default: NAME.sssom.yml, if that is beside the file)",
        )
        parser.add_argument("--encoding", metavar="NAME", default="", help="if the file is not Unicode")
        parser.add_argument("--note", default="", help="why, for the history")
        parser.add_argument("--dry-run", action="store_true", help="list the changes, and save nothing")

    def handle(
        self,
        *,
        file: Path,
        metadata: Path | None,
        table: str,
        subjects: str,
        encoding: str,
        note: str,
        dry_run: bool,
        **options: Any,
    ) -> None:
        from exchange.sssom.imports import MappingFile, import_mappings, preview
        from mappings.history.kinds import kind

        try:
            metadata = metadata or _metadata_beside(file)
            external = metadata.read_bytes() if metadata else b""
            upload = MappingFile(file.name, file.read_bytes(), table, subjects, external, encoding)
        except OSError as error:
            raise PortalError(f"Cannot read {error.filename}: {error.strerror}.") from None
        plan, decision = (preview(upload), None) if dry_run else import_mappings(None, upload, note=note)
        for change in plan.changes if dry_run else ():
            of = kind(change.kind)
            self.stdout.write(
                f"{of.name(change.subject)}: {of.describe(change.before)} → {of.describe(change.after)}"
            )
        for line in (*plan.remarks, *plan.skipped):
            self.stderr.write(str(line))
        if plan.skipped and not (plan.changes or plan.unchanged):
            raise PortalError(f"No row of {file.name} can apply.")
        outcome = f"Decision {decision.pk}" if decision else "Nothing is saved"
        self.stdout.write(
            f"{outcome}: {plan}, {plan.unchanged:,} unchanged, {len(plan.skipped):,} cannot apply."
        )


def _metadata_beside(file: Path) -> Path | None:
    stem = file.stem.removesuffix(".sssom")
    paths = (file.parent / f"{stem}{suffix}" for suffix in (".sssom.yml", ".sssom.yaml"))
    return next((path for path in paths if path.is_file()), None)
