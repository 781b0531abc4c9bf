"""The `kgportal` command. Its subcommands are the management commands of the portal's own apps.

A command finds the database migrated, unless it sets `needs_database = False`. In a process of its own, the
modules that it lists in `never_imports` count as not installed, for libraries that would load them unasked.
"""

import argparse
import gc
import io
import os
import pkgutil
import sys
import tempfile
import traceback
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, load_command_class
from django.db import DatabaseError, InterfaceError, OperationalError, connections

from kgportal import APPS, __version__, garbage
from kgportal.db.upgrade import migrate_if_needed
from kgportal.errors import PortalError, did_you_mean

DJANGO_OPTIONS = {"--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color"}
USAGE = "usage: kgportal COMMAND [options]"


def main(arguments: list[str] | None = None) -> int:
    own_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    os.environ["DJANGO_SETTINGS_MODULE"] = os.environ.get("KGPORTAL_SETTINGS") or "kgportal.settings"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(arguments, own_process)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Exception, KeyboardInterrupt) as error:
        if "--traceback" in arguments:
            raise
        print(f"kgportal: {_explain(error)}", file=sys.stderr)
        return error.returncode if isinstance(error, CommandError) else 1
    return status


def _dispatch(arguments: list[str], own_process: bool) -> int:
    if arguments == ["--version"]:
        print(f"kgportal {__version__}")
        return 0
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    name, *options = arguments or [""]
    commands = _commands()
    if name not in (*commands, "-h", "--help"):
        problem = (
            f"There is no command '{name}'.{did_you_mean(name, commands)}" if name else "Name a command."
        )
        print(f"{USAGE}\nkgportal: {problem} `kgportal --help` lists them.", file=sys.stderr)
        return 2
    if {"-h", "--help"} & set(arguments):
        _print_help(name, commands)
    else:
        _run(name, commands[name], options, own_process)
    return 0


def _commands() -> dict[str, str]:
    """Each command's name, with its app. Finds them without setting Django up."""
    return {
        module.name.replace("_", "-"): app
        for app in APPS
        if (spec := find_spec(app)) and spec.origin
        for module in pkgutil.iter_modules([str(Path(spec.origin).parent / "management" / "commands")])
        if not module.name.startswith("_")
    }


def _load(name: str, app: str) -> BaseCommand:
    command = load_command_class(app, name.replace("-", "_"))
    # The checks import every view, which would double the time that a command takes to start.
    command.requires_system_checks = []
    command.suppressed_base_arguments = DJANGO_OPTIONS
    return command


def _parser(name: str, command: BaseCommand) -> argparse.ArgumentParser:
    parser = command.create_parser("kgportal", name)
    parser.called_from_command_line = True
    return parser


def _print_help(name: str, commands: dict[str, str]) -> None:
    # Loading the settings creates the home folder, which asking for help should not leave behind.
    with tempfile.TemporaryDirectory() as home:
        os.environ["KGPORTAL_HOME"] = home
        django.setup()
        if name in commands:
            _parser(name, _load(name, commands[name])).print_help()
            return
        print(f"{USAGE}\n\nMap sources to a knowledge graph, and their values to SKOS concepts.\n\ncommands:")
        width = max(map(len, commands))
        for each, app in sorted(commands.items()):
            summary = " ".join(_load(each, app).help.split()).split(". ")[0].rstrip(".")
            print(f"  {each:{width}}  {summary}")
        print("\n`kgportal COMMAND --help` gives a command's options, and `kgportal --version` the version.")
        print("All state lives in the folder that KGPORTAL_HOME names (default: .kgportal).")


def _run(name: str, app: str, arguments: list[str], own_process: bool) -> None:
    # What is imported lives until the end, so collecting garbage among it only costs time.
    gc.disable()
    django.setup()
    command = _load(name, app)
    if own_process and (unwanted := getattr(command, "never_imports", ())):
        sys.meta_path.insert(0, _Absent(unwanted))
    garbage.freeze()
    gc.set_threshold(50_000, 50)  # Commands make rows by the million, and few cycles.
    gc.enable()
    options = vars(_parser(name, command).parse_args(arguments))
    try:
        if getattr(command, "needs_database", True):
            migrate_if_needed()
        command.execute(*options.pop("args", ()), **options)
    finally:
        connections.close_all()
        if own_process:
            gc.freeze()  # Spares Python's last collections, which take a quarter of a second.


class _Absent(NamedTuple):
    """An import hook under which some modules are not found."""

    modules: Collection[str]

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in self.modules:
            raise ModuleNotFoundError(name=name)


def _explain(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    if isinstance(error, PortalError | CommandError | ImproperlyConfigured):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if isinstance(error, MemoryError):
        return "Out of memory."
    reason = str(error).strip().partition("\n")[0]
    # A bare DatabaseError is SQLite's word for a damaged file.
    if isinstance(error, OperationalError | InterfaceError) or type(error) is DatabaseError:
        return f"Cannot use the database {settings.DATABASES['default']['NAME']}: {reason}"
    if type(error).__module__.startswith(("kombu", "redis", "amqp")):
        return f"Cannot use the task queue (CELERY_BROKER_URL): {reason}"
    return f"A fault in kgportal ({type(error).__name__}: {reason}). {_keep_details(error)}"


def _keep_details(error: BaseException) -> str:
    try:
        log = settings.KGPORTAL_HOME / "last-fault.log"
        log.write_text("".join(traceback.format_exception(error)))
    except Exception:
        return "Add --traceback to see where."
    return f"The details are in {log}."
