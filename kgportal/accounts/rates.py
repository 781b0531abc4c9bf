"""Counts requests by the minute, across web processes, with no lock and no database.

A count is the length of a file. Appending a byte is atomic, and the offset after it is the new count.
"""

import os
import shutil
import time
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from django.conf import settings


def seconds_to_wait(who: str, limit: int) -> int:
    """Counts a request. 0 while it is within the minute's limit, or the limit is 0."""
    minute, second = divmod(int(time.time()), 60)
    if limit:
        # A full disk must not also shut everybody out.
        with suppress(OSError):
            if _count(_folder(minute) / blake2b(who.encode(), digest_size=12).hexdigest()) > limit:
                return 60 - second
    return 0


def _folder(minute: int) -> Path:
    folder = settings.KGPORTAL_HOME / "request-counts" / str(minute)
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for other in folder.parent.iterdir():
            if other.name not in (str(minute), str(minute + 1)):
                shutil.rmtree(other, ignore_errors=True)
    return folder


def _count(path: Path) -> int:
    with path.open("ab", buffering=0) as file:
        file.write(b".")
        return os.lseek(file.fileno(), 0, os.SEEK_CUR)
