import json
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
from django.core.files.storage import default_storage
from django.dispatch import Signal
from django.utils import timezone

from kgportal import __version__
from kgportal.backups import FILES, FORMAT, MANIFEST, TABLES, files_damaged, files_wanted
from kgportal.backups.tables import LEFT_OUT, stored_models, write_rows
from kgportal.columnar.files import StoredFile
from kgportal.db.upgrade import applied_migrations
from kgportal.errors import PortalError
from kgportal.files import DERIVED, stored_files
from kgportal.snapshots import snapshot


def back_up(
    path: Path, *, force: bool = False, tick: Callable[[str], None] = lambda doing: None
) -> list[str]:
    """Write one consistent state while the portal keeps running. The file appears whole or not at all.

    Hold `LEASE` meanwhile. It gives the damage that the portal has, and so the backup too.
    """
    if path.is_dir():
        raise PortalError(f"{path} is a folder. Name a file, such as {path / 'portal.zip'}.")
    if path.exists() and not force:
        raise PortalError(f"{path} exists. To replace it, use --force.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        draft = Path(folder, "backup")
        draft.touch(mode=0o600)  # It holds the hashes of passwords.
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                with snapshot():
                    needed = _answers(files_wanted)
                    _write_database(archive, tick)
                # A file is stored before any row names it, so these are all that the rows need.
                _write_files(archive, tick)
            damage = _damage(archive, needed)
            if damage and path.exists():
                refusal = f"So {path} was not replaced. To back up all the same, name a new file."
                raise PortalError("\n".join([*damage, refusal]))
            file.flush()
            os.fsync(file)
        draft.replace(path)
    return damage


def _answers(signal: Signal, **arguments: object) -> list[Any]:
    return [each for _, answer in signal.send(None, **arguments) for each in answer or ()]


def _damage(archive: ZipFile, needed: list[StoredFile]) -> list[str]:
    written = {each.filename: (each.file_size, each.CRC) for each in archive.infolist()}
    names = [file.name for file in needed if written.get(FILES + file.name) != (file.size, file.checksum)]
    return _answers(files_damaged, names=names)


def _write_database(archive: ZipFile, tick: Callable[[str], None]) -> None:
    rows, migrations = {}, sorted(applied_migrations())
    for label, model in stored_models(apps).items():
        if label not in LEFT_OUT:
            tick(f"Table {label}")
            with archive.open(f"{TABLES}{label}.jsonl", "w", force_zip64=True) as file:
                rows[label] = write_rows(model, file)
    made = timezone.now().isoformat(timespec="seconds")
    manifest = {
        "format": FORMAT,
        "version": __version__,
        "made": made,
        "migrations": migrations,
        "rows": rows,
    }
    archive.writestr(MANIFEST, json.dumps(manifest, indent=1))


def _write_files(archive: ZipFile, tick: Callable[[str], None]) -> None:
    for name in stored_files():
        if name.startswith(f"{DERIVED}/"):
            continue
        tick(f"File {name}")
        # An export, a release or a running job's file may be deleted meanwhile.
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as stored,
            archive.open(FILES + name, "w", force_zip64=True) as copy,
        ):
            shutil.copyfileobj(stored, copy)
