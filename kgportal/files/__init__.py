"""Files: the portal's storage (a folder or a bucket), permissions, safe names and draft folders."""

from collections.abc import Iterator
from contextlib import suppress
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage

DERIVED = "index"
"""The folder of the stored graph. What it lacks is made again, so backups leave it out."""


def are_local() -> bool:
    return isinstance(default_storage, FileSystemStorage)


def place_of(name: str = "") -> str:
    """Where an operator finds a stored file: its path, or its `s3://` address."""
    if are_local():
        return default_storage.path(name)
    # A storage that an operator's own settings name may know no such address.
    return getattr(default_storage, "address", str)(name)


def stored_files(folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (f"{folder}{name}" for name in sorted(files))
        for name in sorted(folders):
            yield from stored_files(f"{folder}{name}/")


def check_writable() -> None:
    default_storage.delete(default_storage.save(f"probe-{uuid4().hex}", ContentFile(b"")))


def is_stored(name: str) -> bool:
    return bool(name) and default_storage.exists(name)


def chunks_of(stored: str) -> Iterator[bytes]:
    with default_storage.open(stored) as file:
        yield from file.chunks()
