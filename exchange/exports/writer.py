"""Writing an export into a folder: whole or not at all, and from one state of the graph."""

import json
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.utils.module_loading import import_string

from exchange.exports.context import ExportContext, Tick
from exchange.exports.manifest import MANIFEST, Manifest, checksum, files_in, origins, write_manifest
from exchange.models.exports import format_named
from kgportal.columnar.engine import warm_up
from kgportal.files.draft_folders import draft_folder
from kgportal.garbage import importing, seldom_collecting
from kgportal.models import Project
from kgportal.snapshots import snapshot


def export(
    format: str,
    folder: Path,
    *,
    candidates: bool = True,
    force: bool = False,
    tick: Tick = lambda doing: None,
) -> Manifest:
    format_named(format)
    warm_up()
    earlier = _earlier_files(folder, format) if force else {}
    Project.get()  # A new portal makes it now, which it could not in a snapshot.
    with draft_folder(folder, force=force) as draft, snapshot():
        manifest = write_files(format, draft, ExportContext(candidates=candidates, tick=tick))
    # A type that has gone must not leave its file behind. What was edited since is no longer the export's.
    if stale := earlier.keys() - {file["name"] for file in manifest["files"]}:
        for name in stale.intersection(files_in(folder)):
            if checksum(folder / name) == earlier[name]:
                (folder / name).unlink()
    return manifest


def write_files(
    format: str, folder: Path, context: ExportContext, made_from: Manifest | None = None
) -> Manifest:
    """Write an export's files and manifest into an empty folder. Call it inside `snapshot()`."""
    made_from = made_from or origins()
    with importing():
        write = import_string(f"exchange.exports.{format_named(format).writer}")
    with seldom_collecting():
        write(folder, context)
    return write_manifest(folder, format, context, made_from)


def pack(folder: Path, file: IO[bytes], tick: Tick) -> None:
    """Zip an export's folder."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for member in files_in(folder):
            tick(f"Packing {member}")
            archive.write(folder / member, member, ZIP_STORED if member.endswith(".parquet") else None)


def _earlier_files(folder: Path, format: str) -> dict[str, str]:
    """The names and checksums of an export in this format that the folder holds."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        files = manifest["files"] if manifest["format"] == format else []
        return {file["name"]: file["checksum"] for file in files}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
