"""Rebuilds the tables as the backup's version had them, fills them, and migrates: all in one transaction."""

import json
import shutil
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from kgportal.backups import FILES, FORMAT, MANIFEST, TABLES, restored
from kgportal.backups.tables import read_rows, stored_models
from kgportal.db.upgrade import shipped_migrations
from kgportal.db.write_queue import limited_wait
from kgportal.errors import BusyError, PortalError
from kgportal.files import stored_files
from kgportal.serving import oxigraph

Tick = Callable[[str], None]

LOCK_WAIT = 20
"""Seconds that other sessions get to finish."""

RETIRED_APP = "django_celery_beat"
"""Backups of 0.1.0 hold its tables, which only repeated the sources' schedules."""

SIGNS_OF_USE = {
    "kgportal_user": "accounts",
    "ingest_source": "sources",
    "mappings_decision": "decisions",
    "vocabularies_concept": "concepts",
}


def restore(path: Path, *, force: bool = False, tick: Tick = lambda doing: None) -> dict[str, Any]:
    """Replace the portal with a backup, or leave it as it is. Gives the backup's manifest."""
    try:
        with ZipFile(path) as archive:
            manifest = _manifest(path, archive)
            if not force and (held := _contents()):
                raise PortalError(f"This portal has {', '.join(held)}. To replace all of it, use --force.")
            tick("Checking the backup")
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} is not as it was written")
            _restore(archive, manifest, tick)
            return manifest
    except (BadZipFile, EOFError, zlib.error) as error:
        raise PortalError(f"{path} is not a whole backup: {error}.") from None
    except BusyError:
        raise PortalError(
            "Another process is writing to the database, so nothing was restored. Stop the portal first."
        ) from None


def _manifest(path: Path, archive: ZipFile) -> dict[str, Any]:
    try:
        manifest = json.loads(archive.read(MANIFEST))
        manifest["migrations"] = {(app, name) for app, name in manifest["migrations"] if app != RETIRED_APP}
        manifest["rows"] = {
            label: count for label, count in manifest["rows"].items() if not label.startswith(RETIRED_APP)
        }
        newer = manifest["format"] > FORMAT or manifest["migrations"] - shipped_migrations()
    except (AttributeError, KeyError, TypeError, ValueError):
        raise PortalError(f"{path} is not a backup of kgportal.") from None
    if newer:
        raise PortalError(
            f"{path} was written by a newer version of kgportal ({manifest['version']}) or of a library that "
            "it uses. Upgrade kgportal to restore it."
        )
    for label in manifest["rows"]:
        if f"{TABLES}{label}.jsonl" not in archive.namelist():
            raise BadZipFile(f"the table {label} is missing")
    for name in archive.namelist():
        if ".." in PurePosixPath(name).parts or "//" in name:
            raise BadZipFile(f"{name} points outside the portal")
    return manifest


def _contents() -> list[str]:
    tables, held = connection.introspection.table_names(), []
    with connection.cursor() as cursor:
        for table in SIGNS_OF_USE.keys() & tables:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            held += [SIGNS_OF_USE[table]] * len(cursor.fetchall())
    return sorted(held)


def _restore(archive: ZipFile, manifest: dict[str, Any], tick: Tick) -> None:
    wanted = {
        each.removeprefix(FILES) for each in archive.namelist() if each.startswith(FILES) and each[-1] != "/"
    }
    present = set(stored_files())
    try:
        _store(archive, wanted - present, tick)
        _replace_database(archive, manifest, wanted, tick)
    except BaseException:
        for name in wanted - present:
            default_storage.delete(name)
        raise
    for name in present:
        # Nearly all are landing files, which the backup has too, and which a crash here must not lose.
        if name not in wanted or _checksum(name) != archive.getinfo(FILES + name).CRC:
            default_storage.delete(name)
            _store(archive, wanted & {name}, tick)
    # The next `serve` would answer from it at first. A store that runs is emptied by the portal's worker.
    if not oxigraph.address():
        shutil.rmtree(settings.KGPORTAL_HOME / "sparql", ignore_errors=True)


def _checksum(name: str) -> int:
    checksum = 0
    with default_storage.open(name) as file:
        for chunk in file.chunks():
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _replace_database(archive: ZipFile, manifest: dict[str, Any], files: set[str], tick: Tick) -> None:
    # SQLite changes tables inside a transaction only if its checks were switched off before it.
    with limited_wait(LOCK_WAIT), connection.constraint_checks_disabled(), transaction.atomic():
        _drop_tables(tick)
        tick("Making the tables")
        models = _make_tables(manifest["migrations"])
        for label in manifest["rows"]:
            tick(f"Table {label}")
            with archive.open(f"{TABLES}{label}.jsonl") as file:
                read_rows(models[label], file)
        _execute(connection.ops.sequence_reset_sql(no_style(), list(models.values())))
        connection.check_constraints()
        tick("Migrating")
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        restored.send(None, files=files)


def _drop_tables(tick: Tick) -> None:
    own = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    names = connection.introspection.table_names()
    tables = [connection.ops.quote_name(name) for name in names if name.startswith(own)]
    postgresql = connection.vendor == "postgresql"
    deadline = time.monotonic() + LOCK_WAIT
    while postgresql and tables and not _lock_all(tables):
        tick("Waiting for other processes to leave the database")
        if time.monotonic() > deadline:
            raise PortalError(
                f"The tables are still in use after {LOCK_WAIT} seconds, so nothing was restored. "
                f"End these sessions, and restore again: {_lock_holders() or 'none is left'}."
            )
    _execute(f"DROP TABLE IF EXISTS {table}{' CASCADE' if postgresql else ''}" for table in tables)


def _lock_all(tables: list[str]) -> bool:
    """All or none: holding some while waiting for the rest would deadlock with whoever needs both."""
    from psycopg.errors import DeadlockDetected, QueryCanceled

    try:
        with transaction.atomic():
            # Gives up before PostgreSQL, after a second's wait, would end one of the two transactions.
            _execute(
                [
                    "SET LOCAL statement_timeout = '400ms'",
                    f"LOCK TABLE {', '.join(tables)}",
                    "SET LOCAL statement_timeout TO DEFAULT",
                ]
            )
    except OperationalError as error:
        if isinstance(error.__cause__, QueryCanceled | DeadlockDetected):
            return False
        raise
    return True


def _lock_holders() -> str:
    with connection.cursor() as cursor:
        # Within a transaction, pg_stat_activity would stay as it was first read.
        cursor.execute("SELECT pg_stat_clear_snapshot()")
        cursor.execute(
            """
            SELECT pid, usename, application_name, host(client_addr), state FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()
                AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'relation' AND granted)
            ORDER BY pid
            """
        )
        return "; ".join(f"process {pid} ({', '.join(filter(None, who))})" for pid, *who in cursor.fetchall())


def _make_tables(migrations: set[tuple[str, str]]) -> dict[str, type[Model]]:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    order = dict.fromkeys(key for leaf in graph.leaf_nodes() for key in graph.forwards_plan(leaf))
    state = executor.migrate([], [(graph.nodes[key], False) for key in order if key in migrations])
    models = stored_models(state.apps)
    _execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}" for model in models.values())
    return models


def _store(archive: ZipFile, names: set[str], tick: Tick) -> None:
    for name in sorted(names):
        tick(f"File {name}")
        with archive.open(FILES + name) as file:
            default_storage.save(name, File(file))


def _execute(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
