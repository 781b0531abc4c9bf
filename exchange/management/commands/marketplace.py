from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from exchange.models.marketplace import Category, Target, Transfer
from kgportal.errors import PortalError
from kgportal.management.status_line import status_line
from kgportal.models.jobs import JobStatus


class Command(BaseCommand):
    help = "Push a source to an SSH Open Marketplace, or import its vocabularies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="list the registered Marketplaces")
        add = actions.add_parser("add", help="register a Marketplace, or change one")
        push = actions.add_parser("push", help="show what a push would do and, with --send, do it")
        pull = actions.add_parser("import", help="import vocabularies, with their candidates")
        remove = actions.add_parser("remove", help="forget a Marketplace, and what was sent to it")
        for each in (add, push, pull, remove):
            each.add_argument("name", metavar="NAME", help="the Marketplace's name in the portal")
        add.add_argument("url", metavar="URL", help="the address of its API")
        add.add_argument("--username", default="", help="the account that pushes")
        add.add_argument("--password-env", default="", metavar="VARIABLE", help="what holds its password")
        push.add_argument("source", metavar="SOURCE")
        push.add_argument("--category", required=True, choices=Category.values, help="of new items")
        push.add_argument("--type", default="", help="of the nodes to send (default: the source's main one)")
        push.add_argument("--description", default="", metavar="PROPERTY", help="default: description")
        push.add_argument("--send", action="store_true", help="push, if the dry run succeeds")
        pull.add_argument("vocabularies", metavar="VOCABULARY", nargs="*", help="default: all")

    def handle(self, *, action: str, name: str = "", **options: Any) -> None:
        from exchange.marketplace.client import targets, transfers

        if action == "list":
            for each in Target.objects.all():
                self.stdout.write(f"{each}  {each.url}  {each.username}".rstrip())
        elif action == "add":
            values = [options[each] for each in ("url", "username", "password_env")]
            old = Target.objects.filter(name=name).first()
            new = (
                targets.change_target(None, old, *values) if old else targets.add_target(None, name, *values)
            )
            self.stdout.write(f"{new} is at {new.url}.")
        elif action == "remove":
            targets.delete_target(None, targets.target_named(name))
            self.stdout.write(f"Removed {name}. What was pushed stays there.")
        elif action == "import":
            self._run(
                transfers.start_import(None, targets.target_named(name), options["vocabularies"], here=True)
            )
        else:
            values = [options[each] for each in ("source", "category", "type", "description")]
            dry_run = transfers.start_dry_run(None, targets.target_named(name), *values, here=True)
            self._run(dry_run, lines=not options["send"])
            if options["send"]:
                self._run(transfers.start_push(None, dry_run, here=True))
            else:
                self.stdout.write("Nothing was sent. Add --send to push.")

    def _run(self, transfer: Transfer, *, lines: bool = True) -> None:
        from exchange.marketplace.client.transfers import carry_out

        with status_line() as show:
            carry_out(transfer.pk, show)
        transfer.refresh_from_db()
        for line in transfer.lines.iterator() if lines else ():
            self.stdout.write(f"  {line.outcome:9}  {line.label}: {line.detail}")
        if transfer.status != JobStatus.SUCCEEDED:
            raise PortalError(f"{transfer} {transfer.status}. {transfer.message}")
        self.stdout.write(f"{transfer}: {transfer.message}")
