"""Parquet files in the portal's storage, which are written once and checked before they are read.

DuckDB reads from the disk, so a bucket's files are copied to the home folder when they are first needed.
"""

import glob
import os
import shutil
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from kgportal.columnar.engine import Session, literal
from kgportal.files import are_local, stored_files
from kgportal.files.permissions import PRIVATE_FILE, PRIVATE_FOLDER

if TYPE_CHECKING:
    import pyarrow as pa

ROWS_PER_GROUP = 8192
"""A look-up in a sorted file reads one group."""
COPIES = "copies"
DAY = 24 * 60 * 60

_checked: dict[str, tuple[int, ...]] = {}


class StoredFile(NamedTuple):
    name: str
    size: int
    checksum: int
    rows: int


def write(
    db: Session, sql: str, name: str, *, durable: bool = True, group: int = ROWS_PER_GROUP
) -> StoredFile | None:
    """Store a query's result under a name that was never used. None if it has no rows.

    What can be made again need not be `durable`: after a power cut, it fails its check. It is also
    compressed for speed rather than for size.
    """
    compression = "zstd, COMPRESSION_LEVEL 1" if durable else "lz4"
    options = f"COMPRESSION {compression}, ROW_GROUP_SIZE {group}, PARQUET_VERSION v2, WRITE_EMPTY_FILE false"
    return _stored(
        name, lambda path: db.value(f"COPY ({sql}) TO {literal(path)} (FORMAT parquet, {options})"), durable
    )


def write_sorted(table: "pa.Table", order: Sequence[str], name: str) -> StoredFile | None:
    """Like `write`, for rows that are in memory already. Arrow takes half as long over those as DuckDB."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    from kgportal.columnar.sorting import sort_indices

    def fill(path: str) -> int:
        whole = table.combine_chunks()
        places = sort_indices([whole[each].chunk(0) for each in order])
        options = {"compression": "lz4", "use_dictionary": False, "write_batch_size": ROWS_PER_GROUP}
        sought = [each.name for each in whole.schema if each.name in order or pa.types.is_integer(each.type)]
        with ParquetWriter(
            path, whole.schema, store_schema=False, write_statistics=sought, **options
        ) as writer:
            for first in range(0, len(whole), 8 * ROWS_PER_GROUP):
                writer.write_table(whole.take(places[first : first + 8 * ROWS_PER_GROUP]), ROWS_PER_GROUP)
        return len(whole)

    return _stored(name, fill, durable=True) if len(table) else None


def _stored(name: str, fill: Callable[[str], int], durable: bool) -> StoredFile | None:
    path = path_of(name)
    for folder in reversed(path.parents[:3]):
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
    try:
        if not (rows := fill(str(path))):
            return None
        path.chmod(PRIVATE_FILE)
        if not are_local():
            with path.open("rb") as file:
                default_storage.save(name, File(file))
        elif durable:
            _flush(path)
            _flush(path.parent)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    stored = StoredFile(name, path.stat().st_size, _checksum(path), rows)
    _checked[str(path)] = _state(str(path), stored)
    return stored


def is_whole(file: StoredFile) -> bool:
    """Whether a file is as it was written. If so, `relation` can read it."""
    path = path_of(file.name)
    if not (are_local() or _matches(path, file)) and default_storage.exists(file.name):
        _clear_copies_of_deleted(file.name.partition("/")[0], time.time() // DAY)
        path.parent.mkdir(parents=True, exist_ok=True)
        with default_storage.open(file.name) as stored, NamedTemporaryFile(dir=path.parent) as copy:
            shutil.copyfileobj(stored, copy)
            copy.flush()
            with suppress(FileExistsError):  # Another process may be as quick.
                if not _matches(path, file):
                    path.unlink(missing_ok=True)
                os.link(copy.name, path)
    return _matches(path, file)


def put_back(file: StoredFile) -> None:
    """Replace a bucket's file with this machine's copy, if that is whole."""
    if not are_local() and _matches(path := path_of(file.name), file):
        default_storage.delete(file.name)
        with path.open("rb") as copy:
            default_storage.save(file.name, File(copy))


def are_whole(files: Iterable[StoredFile]) -> bool:
    return first_damaged(files) is None


def first_damaged(files: Iterable[StoredFile]) -> StoredFile | None:
    """It is quick for hundreds, of which nearly all are as this process last saw them."""
    root = path_of("")
    doubtful = (file for file in files if not _is_as_checked(f"{root}/{file.name}", file))
    return next((file for file in doubtful if not is_whole(file)), None)


def _is_as_checked(path: str, file: StoredFile) -> bool:
    try:
        return _checked.get(path) == _state(path, file)
    except FileNotFoundError:
        return False


def _state(path: str, file: StoredFile) -> tuple[int, ...]:
    status = os.stat(path)  # noqa: PTH116
    return status.st_size, status.st_ctime_ns, file.checksum


def relation(files: Iterable[StoredFile]) -> str:
    root = path_of("")
    patterns = (glob.escape(f"{root}/{file.name}") for file in files)
    return f"read_parquet([{', '.join(map(literal, patterns))}], hive_partitioning = false)"


def delete(name: str) -> None:
    default_storage.delete(name)
    path_of(name).unlink(missing_ok=True)


def clear_copies(folder: str, keep: Collection[str]) -> None:
    """Delete this machine's copies of a bucket's folder, except the named files.

    Those of the last day stay too, since a run may have written them after `keep` was listed.
    """
    root = settings.KGPORTAL_HOME / COPIES
    for path in (root / folder).rglob("*.parquet"):
        with suppress(FileNotFoundError):
            if path.relative_to(root).as_posix() not in keep and path.stat().st_mtime < time.time() - DAY:
                path.unlink()


@lru_cache(1)
def _clear_copies_of_deleted(folder: str, day: float) -> None:
    """Once a day, as copies are added. The nightly sweep runs on one machine, and cannot clear the others."""
    clear_copies(folder, set(stored_files(f"{folder}/")))


def path_of(name: str) -> Path:
    return (
        _local(getattr(default_storage, "location", ""), name)
        if are_local()
        else settings.KGPORTAL_HOME / COPIES / name
    )


@lru_cache(10_000)
def _local(root: object, name: str) -> Path:
    """Cached for each root, since a request about a large graph looks at hundreds of files."""
    return Path(default_storage.path(name))


def _matches(path: Path, file: StoredFile) -> bool:
    """Each process reads a file through once, and again if it has been touched."""
    try:
        seen = _state(str(path), file)
        if _checked.get(str(path)) != seen and (seen[0], _checksum(path)) != (file.size, file.checksum):
            return False
    except FileNotFoundError:
        return False
    _checked[str(path)] = seen
    return True


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
