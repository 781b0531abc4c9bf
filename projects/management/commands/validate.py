from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from kgportal.errors import PortalError
from kgportal.management.status_line import status_line
from kgportal.wording import counted


class Command(BaseCommand):
    help = "Check the loaded project against its inputs, and list every problem. The graph does not change."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", metavar="SOURCE", nargs="*", help="default: all")
        parser.add_argument(
            "--offline", action="store_true", help="try remote sources on their last download"
        )
        parser.add_argument("--strict", action="store_true", help="fail on warnings too")

    def handle(self, *, names: list[str], offline: bool, strict: bool, **options: Any) -> None:
        from projects.validation.project import validate_project

        with status_line() as show:
            report = validate_project(names, download=not offline, tick=show)
        for warning in report.warnings:
            self.stdout.write(f"Warning: {warning}")
        summary = f"{counted(len(report.errors), 'error')} and {counted(len(report.warnings), 'warning')}"
        if report.errors or (strict and report.warnings):
            raise PortalError("\n".join([f"The project has {summary}.", *map(str, report.errors)]))
        self.stdout.write(f"Tried {counted(report.records, 'row')}: {summary}.")
