"""Brings the database up to this version before a command uses it."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from kgportal import APPS
from kgportal.errors import PortalError

ADVISORY_LOCK = 0x6B67706F


def migrate_if_needed() -> None:
    """Compares names only: loading the migrations, as `migrate` does, takes far longer."""
    # Outlasts a command that is killed after the last migration, but before the data that follows it.
    unfinished = settings.KGPORTAL_HOME / "migrating"
    with migration_lock():
        shipped, applied = shipped_migrations(), applied_migrations()
        if applied - shipped:
            refuse_newer()
        if shipped <= applied and not unfinished.exists():
            return
        if sys.stderr.isatty():
            print(f"Setting up the portal in {settings.KGPORTAL_HOME} …", file=sys.stderr)
        unfinished.touch()
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        unfinished.unlink()


def refuse_newer() -> None:
    if unknown := sorted(each for each in applied_migrations() - shipped_migrations() if each[0] in APPS):
        raise PortalError(
            "This portal was written by a newer version of kgportal "
            f"(it has the migration {'.'.join(unknown[0])}). Upgrade kgportal to open it."
        )


@contextmanager
def migration_lock() -> Iterator[None]:
    """Hold the lock that keeps other commands from migrating or restoring the database."""
    with (settings.KGPORTAL_HOME / "migrate.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if connection.vendor != "postgresql":
            yield
            return
        # Several machines, each with its own home folder, may share the database.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])


def shipped_migrations() -> set[tuple[str, str]]:
    return {
        (app.label, file.stem)
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[!_~]*.py")
    }


def applied_migrations() -> set[tuple[str, str]]:
    with connection.cursor() as cursor:
        if "django_migrations" not in connection.introspection.table_names(cursor):
            return set()
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())
