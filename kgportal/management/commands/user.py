import os
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management import BaseCommand

from kgportal.accounts.actions import save_account
from kgportal.errors import PortalError
from kgportal.models import Role


class Command(BaseCommand):
    help = "Create an account, or set its role and password. A deactivated account becomes active again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument(
            "--role", type=str.lower, choices=Role.values, help="default for a new account: viewer"
        )
        parser.add_argument(
            "--no-input",
            action="store_true",
            help="ask for no password: take KGPORTAL_PASSWORD, or else set none, which suits API tokens",
        )

    def handle(self, *, name: str, role: str | None, no_input: bool, **options: Any) -> None:
        password = os.environ.get("KGPORTAL_PASSWORD") or ("" if no_input else _ask_password())
        user, created = save_account(None, name, role=role, password=password, active=True)
        self.stdout.write(f"{'Created' if created else 'Updated'} the {user.role} '{user}'.")
        if not user.has_usable_password():
            self.stdout.write(f"It has no password. `kgportal user {user}` sets one.")


def _ask_password() -> str:
    try:
        password = getpass("Password (empty to leave as it is): ")
        if password and password != getpass("Password again: "):
            raise PortalError("The two passwords differ.")
    except EOFError:
        raise PortalError(
            "No password was typed. In a script, use --no-input and KGPORTAL_PASSWORD."
        ) from None
    return password
