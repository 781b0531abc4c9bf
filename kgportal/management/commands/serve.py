from argparse import ArgumentParser, ArgumentTypeError
from contextlib import AbstractContextManager, nullcontext
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import connections

from kgportal.accounts.actions import save_account
from kgportal.environment import stored_secret
from kgportal.management.standalone import run_alone
from kgportal.models import Process, Role, User
from kgportal.monitoring.processes import present
from kgportal.monitoring.startup_checks import check_settings
from kgportal.serving import oxigraph, services
from kgportal.serving.supervisor import Service, supervise

DEMO_ACCOUNT = "demo"


def port_number(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"'{text}' is not a port: give a number up to 65535")
    return int(text)


class Command(BaseCommand):
    help = "Run the web server, workers, scheduler and SPARQL store. Ctrl-C or SIGTERM ends them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port", type=port_number, default=8000, help="default: 8000; 0 takes a free one"
        )
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)"
        )
        parser.add_argument(
            "--demo", action="store_true", help="load the demo project, and create an account"
        )
        parser.add_argument(
            "--only", choices=["web", "scheduler"], help="run this alone; `kgportal worker` runs the workers"
        )

    def handle(self, *, host: str, port: int, demo: bool, only: str | None, **options: Any) -> None:
        check_settings()
        if only == "scheduler":
            run_alone(
                [services.scheduler()],
                [Process.Kind.SCHEDULER],
                "The scheduler is starting. Press Ctrl-C to stop it.",
            )
            return
        hosting: AbstractContextManager[list[Service]] = nullcontext([]) if only else oxigraph.hosting()
        with (
            services.listen(host, port) as listener,
            hosting as store,
            TemporaryDirectory(prefix="kgportal-metrics-") as metrics,
        ):
            services.prepare_queues()
            if demo:
                call_command("demo")
            lines = [
                f"kgportal is running at http://{services.local_address(listener)}/",
                *(_demo_sign_in() if demo else _first_account_hint()),
                "Press Ctrl-C to stop it.",
            ]
            connections.close_all()
            others = [] if only else [*services.workers(), services.scheduler(), *store]
            with present([Process.Kind.WEB] if only else list(Process.Kind)):
                supervise(
                    [services.web_server(listener, host, metrics), *others],
                    ready=lambda: services.answers(listener),
                    announce=lambda: print("", *lines, sep="\n", flush=True),
                )


def _first_account_hint() -> list[str]:
    if User.objects.exists():
        return []
    return ["It has no account yet. Create one with: kgportal user NAME --role admin"]


def _demo_sign_in() -> list[str]:
    # Kept in the home folder, so that a later start can print it again.
    password = stored_secret(settings.KGPORTAL_HOME / "demo-password", size=12)
    user = User.objects.filter(username=DEMO_ACCOUNT).first()
    if user is None:
        save_account(None, DEMO_ACCOUNT, role=Role.ADMIN, password=password)
    elif not (user.is_active and user.check_password(password)):
        return [f"Sign in with your own password, or set a new one with: kgportal user {DEMO_ACCOUNT}"]
    return ["Sign in with", f"  username: {DEMO_ACCOUNT}", f"  password: {password}"]
