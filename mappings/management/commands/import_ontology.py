from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from kgportal.errors import PortalError


class Command(BaseCommand):
    help = "Add an OWL ontology's classes and properties to the schema, as types, properties and relations."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        names: dict[str, Any] = {"metavar": "NAME", "nargs": "+", "action": "extend", "default": []}
        parser.add_argument(
            "--active", **names, help="only these of their kind; a type includes its subtypes"
        )
        parser.add_argument("--inactive", **names, help="mappings cannot use these")
        parser.add_argument("--dry-run", action="store_true", help="list what it holds, and save nothing")

    def handle(
        self, *, file: Path, active: list[str], inactive: list[str], dry_run: bool, **options: Any
    ) -> None:
        from mappings.ontology.imports import import_ontology

        try:
            data = file.read_bytes()
        except OSError as error:
            raise PortalError(f"Cannot read {file}: {error.strerror}.") from None
        imported = import_ontology(file.name, data, active=active, inactive=inactive, save=not dry_run)
        for each in imported.elements if dry_run else ():
            self.stdout.write(f"{each.noun} {each.name}: {each.change}{'' if each.active else ', inactive'}")
        for warning in imported.warnings:
            self.stdout.write(f"Warning: {warning}")
        self.stdout.write(f"{'Nothing is saved' if dry_run else 'Imported'}. {imported}")
