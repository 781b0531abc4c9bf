"""The landing layer: fetched bytes, unaltered and stored once under their checksum."""

import hashlib
import io
import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from kgportal.errors import PortalError
from kgportal.files import are_local, stored_files
from kgportal.files.permissions import PRIVATE_FILE, PRIVATE_FOLDER

ROOT = "landing"
GRACE = timedelta(days=1)
"""How long a file is spared for the run, or the unsaved form, that is about to refer to it."""
CHECKSUM = re.compile(r"[0-9a-f]{32}")
CHUNK = 1 << 20


@dataclass(frozen=True)
class Landed:
    """A file in the landing layer."""

    name: str
    checksum: str
    size: int


def keep(name: str, stream: IO[bytes], *, likely_new: bool = False) -> Landed:
    """Store the rest of a stream, unless the same bytes are there already.

    It looks for them before it copies, which for bytes that are `likely_new` would only read them twice.
    """
    if stream.seekable() and not likely_new:
        start = stream.tell()
        checksum, size = _measure(stream)
        if _reuse(checksum, size):
            return Landed(name, checksum, size)
        stream.seek(start)

    root = _on_disk(ROOT)
    if root:
        root.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        root.mkdir(PRIVATE_FOLDER, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=root, prefix="part-") as folder,
        Path(folder, "copy").open("w+b") as copy,
    ):
        # Measured again, since the original may have changed after the first pass.
        checksum, size = _measure(stream, copy)
        if not _reuse(checksum, size):
            _publish(copy, _key(checksum))
    return Landed(name, checksum, size)


def exists(checksum: str) -> bool:
    return bool(CHECKSUM.fullmatch(checksum)) and default_storage.exists(_key(checksum))


def size(checksum: str) -> int:
    return default_storage.size(_key(checksum))


def open_landed(checksum: str) -> BinaryIO:
    """A seekable stream of a landed file, for the caller to close."""
    if not exists(checksum):
        raise PortalError(f"The landing file {checksum} is no longer kept. Fetch or upload it again.")
    if path := _on_disk(_key(checksum)):
        return path.open("rb")
    # Django's `File` is not quite a stream: to iterate over it, for one, rewinds it.
    return io.BufferedReader(cast(io.RawIOBase, default_storage.open(_key(checksum), "rb")))


def retain(files: Iterable[Landed]) -> bool:
    """Whether these files are all still there. If so, they are spared as if they had just landed."""
    return all(_reuse(file.checksum, file.size) for file in files)


def folder_checksum(files: Iterable[Landed]) -> str:
    """One checksum for several files: each one's bytes and then its path, in the order of the paths."""
    digest = hashlib.blake2b(digest_size=16)
    for file in sorted(files, key=lambda file: PurePosixPath(file.name)):
        with open_landed(file.checksum) as stream:
            while chunk := stream.read(CHUNK):
                digest.update(chunk)
        digest.update(file.name.encode())
    return digest.hexdigest()


def prune(keep: set[str]) -> int:
    """Delete what is neither in `keep` nor recently used, and return the number of files deleted."""
    cutoff = timezone.now() - GRACE

    def recent(key: str) -> bool:
        return default_storage.exists(key) and default_storage.get_modified_time(key) > cutoff

    deleted = 0
    for key in stored_files(f"{ROOT}/"):
        name = PurePosixPath(key).name
        with suppress(FileNotFoundError):
            if name not in keep and not recent(key) and not recent(f"{key}.used"):
                default_storage.delete(key)
                deleted += bool(CHECKSUM.fullmatch(name))
    return deleted


def _key(checksum: str) -> str:
    return f"{ROOT}/{checksum[:2]}/{checksum}"


def _on_disk(key: str) -> Path | None:
    return Path(default_storage.path(key)) if are_local() else None


def _measure(stream: IO[bytes], copy: IO[bytes] | None = None) -> tuple[str, int]:
    digest, size = hashlib.blake2b(digest_size=16), 0
    while chunk := stream.read(CHUNK):
        digest.update(chunk)
        size += len(chunk)
        if copy is not None:
            copy.write(chunk)
    return digest.hexdigest(), size


def _reuse(checksum: str, expected_size: int) -> bool:
    """Whether a whole copy is stored, noting for `prune` that it was wanted just now."""
    if not exists(checksum) or size(checksum) != expected_size:
        return False
    if path := _on_disk(_key(checksum)):
        os.utime(path)
    else:
        # An object's date cannot be set, so an empty object beside it carries the date.
        default_storage.delete(f"{_key(checksum)}.used")
        _save(f"{_key(checksum)}.used", io.BytesIO())
    return True


def _publish(copy: IO[bytes], key: str) -> None:
    copy.flush()
    path = _on_disk(key)
    if path is None:
        copy.seek(0)
        _save(key, copy)
        return
    # Django writes a local file in place, where a reader or a crash could catch it half done.
    os.fsync(copy.fileno())
    os.fchmod(copy.fileno(), PRIVATE_FILE)
    path.parent.mkdir(PRIVATE_FOLDER, exist_ok=True)
    Path(copy.name).replace(path)


def _save(key: str, stream: IO[bytes]) -> None:
    saved = default_storage.save(key, File(stream))
    if saved != key:
        # Another writer was first, with the same bytes, and the storage made up a second name.
        default_storage.delete(saved)
