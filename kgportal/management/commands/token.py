from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from kgportal.accounts.actions import account_named
from kgportal.accounts.tokens import issue_token


class Command(BaseCommand):
    help = "Print a new API token for an account. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the account")
        parser.add_argument("--label", default="Command line", help="what the token is for")
        parser.add_argument("--days", type=int, help="let it expire after so many days")
        parser.add_argument(
            "--runs-only", action="store_true", help="let it only start runs and read their status"
        )

    def handle(self, *, name: str, label: str, days: int | None, runs_only: bool, **options: Any) -> None:
        self.stdout.write(issue_token(account_named(name), label, days=days, runs_only=runs_only))
